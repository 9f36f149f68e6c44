# make             set up .venv, with ROS 2 from wheels unless a ROS install is sourced
# make demo        play a street clip, or INPUT=path, through the graph and ask about it
# make test        the quick tests; `make test-all` adds the slow ones; ARGS= goes to pytest
# make test-jazzy  the quick ROS tests on Jazzy's wheels, in .venv-jazzy
# make test-py310  the other quick tests on Humble's Python, with NumPy 1.26, in .venv-py310
# make lint        ruff, mypy and import-linter
# make venv        .venv without the messages, for a colcon workspace

VENV := .venv
PLATFORM := kilted
TESTS := not slow
TORCH := torch==2.13.0
BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
MESSAGES := $(shell find piculet_msgs -type f)

.PHONY: all venv demo test test-all test-jazzy test-py310 lint
all: $(VENV)/.messages
venv: $(VENV)/.libraries

demo: all
	@$(RUN) $(BIN)/piculet demo $(if $(INPUT),"$$INPUT")

test-all: TESTS :=
test test-all: all
	$(RUN) $(BIN)/pytest -m "$(TESTS)" $(ARGS)

test-jazzy: ON := PLATFORM=jazzy PYTHON=python3.11 TESTS="ros and not slow"
test-py310: ON := PLATFORM=py310 PYTHON=python3.10 TESTS="not ros and not slow" INTERFACES=
test-jazzy test-py310: test-%:
	$(if $(ROS_DISTRO),$(error Run this in a shell with no ROS install sourced))
	$(MAKE) test VENV=$(VENV)-$* $(ON)

lint: venv
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

ifdef ROS_DISTRO
# The install's rclpy is compiled for its own Python, and needs the system's packages.
PYTHON ?= python3
VENV_FLAGS := --system-site-packages
RUN := AMENT_CURRENT_PREFIX=$(abspath $(VENV))/ros . $(VENV)/ros/share/piculet_msgs/local_setup.sh &&
INTERFACES := piculet_msgs
else
# Kilted's wheels exist for these two.
PYTHON ?= $(shell for python in python3 python3.12 python3.11; do \
	$$python -V 2>&1 | grep -q '^Python 3\.1[12]\.' && echo $$python && break; done)
PLATFORM_REQUIREMENTS := -r requirements/$(PLATFORM).txt
INTERFACES := scripts/tf2_msgs piculet_msgs
endif

# pip fetches torch, because its configuration is where a machine names a CPU or Jetson build.
$(BIN)/uv:
	$(or $(PYTHON),$(error Install Python 3.11 or 3.12, or source a ROS 2 install)) -m venv $(VENV_FLAGS) $(VENV)
	$(BIN)/pip install --quiet --no-compile "$(TORCH)" uv

$(VENV)/.libraries: setup.py $(wildcard requirements/*) | $(BIN)/uv
	$(INSTALL) --editable ".[demo,eval,nuscenes,transformers,view]" -r requirements/dev.txt $(PLATFORM_REQUIREMENTS)
	$(INSTALL) --no-deps nuscenes-devkit==1.2.0
	@touch $@

$(VENV)/.messages: $(VENV)/.libraries $(MESSAGES)
	for package in $(INTERFACES); do scripts/build_msgs.sh $(VENV) $$package || exit; done
	@touch $@
