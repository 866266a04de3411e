PYTHON ?= python3
WORKERS ?= 3
# What the newest ansible-core needs.
NEWEST_PYTHON_VERSION := 3.13

VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
# Ansible, Molecule and ansible-lint start each other by name.
export PATH := $(BIN):$(PATH)
# Container images often set this, and each of the tests' many processes would then compile the checkout anew.
unexport PYTHONDONTWRITEBYTECODE
# Ansible refuses any other encoding.
ifneq ($(shell locale charmap 2>/dev/null),UTF-8)
export LC_ALL := C.UTF-8
endif

.PHONY: help demo test lint sanity pytest test-newest test-engines molecule dist reference bench soak fuzz clean setup dev system-packages links
.NOTPARALLEL:

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "make %-14s%s\n", $$1, $$2 }'

demo: setup ## Run the whole loop on simulated GPUs; needs no root or sshd
	"$(BIN)/gpupool" demo

test: system-packages lint sanity pytest test-newest molecule test-engines ## Set up and run every check

lint: dev ## ruff, mypy, the direction of imports and ansible-lint
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/mypy" scripts
	"$(BIN)/python" scripts/check_imports.py
	ANSIBLE_INVENTORY=scripts/lint-inventory.yml "$(BIN)/ansible-lint" collection playbooks molecule inventory

sanity: dev ## ansible-test sanity on a staged copy; for a part, SANITY='--test pylint plugins/modules/job.py'
	scripts/run-sanity $(SANITY)

pytest: system-packages dev ## The tests; for some of them, TESTS='tests/probe -x'
	"$(BIN)/pytest" -n $(WORKERS) $(TESTS)

test-newest: system-packages dev ## The main job on the newest ansible-core; for other tests on it, TESTS=tests/ansible_face
	scripts/install-newest-ansible $(NEWEST_PYTHON_VERSION)
	.venv-newest/bin/pytest -n $(WORKERS) $(or $(TESTS),tests/install -m main_job)

test-engines: system-packages dev ## Jobs on real Ray and Slurm, in namespaces of their own; needs root
	scripts/install-ray
	scripts/run-engine-tests $(TESTS)

molecule: system-packages dev ## The Molecule scenarios; for some of them, SCENARIOS='job tick'
	scripts/run-molecule $(SCENARIOS)

dist: dev ## Build the wheel and the Galaxy tarball in dist/
	rm -rf dist
	scripts/build-dist dist

reference: dev ## Write docs/reference.md from the code
	"$(BIN)/python" scripts/write_reference.py

bench: system-packages dev ## Every benchmark, and fail if a target is missed; writes the table of peers in docs/benchmarks.md
	@missed=0; for name in peers peers.status plan report fetch search.speed search.accuracy supervisor; do \
		"$(BIN)/python" -m benchmarks.$$name || missed=1; \
	done; \
	scripts/run-engine-tests --exec python -m benchmarks.jobs && exit $$missed

soak: system-packages dev ## 16 agents make 10,000 operations while faults strike; needs root. To repeat a seed, SOAK='--seed 7'
	"$(BIN)/python" -m tests.soak $(SOAK)

fuzz: dev ## The parsers on 2,000 new cases each, in place of the 60 that the tests repeat
	"$(BIN)/pytest" -n $(WORKERS) tests/fuzz --hypothesis-profile long

clean: ## Remove .venv, builds and caches
	rm -rf $(VENV) .venv-* .dev .soak dist .ansible .hypothesis .*_cache
	find . -name __pycache__ -prune -exec rm -rf {} +

setup: links $(VENV)/runtime.stamp ## Make .venv with gpupool in it, editable

dev: links $(VENV)/dev.stamp ## The same, with the development tools

system-packages:
	@scripts/install-system-packages

links:
	@scripts/link-collection

$(VENV)/bin/pip:
	@scripts/create-venv "$(PYTHON)" $(VENV)

$(VENV)/runtime.stamp: pyproject.toml collection/galaxy.yml | $(VENV)/bin/pip
	"$(BIN)/python" -m pip install --quiet --editable .
	@touch $@

$(VENV)/dev.stamp: pyproject.toml collection/galaxy.yml | $(VENV)/bin/pip
	"$(BIN)/python" -m pip install --quiet --editable '.[dev]'
	@touch $@ $(VENV)/runtime.stamp
