---
namespace: gpupool
name: core
version: 0.1.0
readme: README.md
description: One pool with one memory, from any GPU machines you can SSH into
authors:
  - The gpupool maintainers
license:
  - GPL-3.0-or-later
# Galaxy demands the key. The project has no public home, so this is a domain reserved for examples.
repository: https://example.org/gpupool
tags:
  - infrastructure
  - linux
  - tools
  - gpu
