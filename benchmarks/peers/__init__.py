"""gpupool beside its peers. Each subject is a module whose `rows(rounds)` measures both in one run."""
