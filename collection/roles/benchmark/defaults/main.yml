---
benchmark_gpus: ""
benchmark_environment: ""
benchmark_seconds: 4
benchmark_max_age: 1h
benchmark_fail_if_slow: true
