PYTHON ?= python3
BIN := .venv/bin
FOLDERS := package core participants stimuli experiments analysis cli
comma := ,

python_is = $(shell $(PYTHON) -c 'import sys; print("$(2)" if $(1) else "")')
# The pinned versions need Python 3.11, and PsychoPy installs on nothing newer than 3.12.
PINS := $(call python_is,sys.version_info.minor >= 11,-c constraints.txt)
LAB := $(call python_is,sys.version_info.minor <= 12,lab$(comma)eyelink)
# The tests have stand-ins for what these depend on.
TRACKER_PLUGINS := $(addprefix psychopy-eyetracker-,eyelogic==1.2.4 gazepoint==0.0.5 pupil-labs==0.8.2 tobii==0.0.5)

# A strict editable install links each file, so it is renewed when a folder gains or loses one.
INSTALL := $(BIN)/pip install --quiet $(PINS) --config-settings editable_mode=strict -e
LAYOUT := setup.cfg constraints.txt $(shell find $(FOLDERS) -type d -not -name __pycache__)

APT := $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get -qq
apt_install = $(APT) update && $(APT) install -y --no-install-recommends $(1)
SYSTEM := xvfb xdotool xauth x11-xkb-utils libjack-jackd2-0 libasound2-dev libgl1 libgl1-mesa-dri libglx-mesa0 \
	libglu1-mesa libfontconfig1 fonts-dejavu-core iproute2 libegl1 libglib2.0-0 libdbus-1-3 libxkbcommon-x11-0 \
	libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libatomic1
WINE := wine wine64 gcc-mingw-w64-x86-64-win32 libxcomposite1 libxi6

.PHONY: api demo quick test test-windows benchmarks pictures system

demo: .venv/analysis.stamp
	$(BIN)/ruleshift demo

define check_code
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
endef

test: system .venv/test.stamp
	$(check_code)
	$(BIN)/pytest

quick: .venv/test.stamp
	$(check_code)
	$(BIN)/pytest --numprocesses auto -m "not slow and not window"

api: .venv/test.stamp
	$(BIN)/python docs/make_api.py

test-windows: system .venv/test.stamp
	@command -v micromamba >/dev/null || { echo 'This needs micromamba, to fetch the Windows Python.'; exit 1; }
	@dpkg -s $(WINE) >/dev/null 2>&1 || { $(call apt_install,$(WINE)); }
	PATH="$(abspath $(BIN)):$$PATH" timeout --kill-after 10s 20m .ci/wine/build
	PATH="$(abspath $(BIN)):$$PATH" .ci/wine/test

pictures: system .venv/test.stamp
	PYTHONPATH=tests $(BIN)/python docs/pictures/make.py

benchmarks: system .venv/test.stamp
	$(INSTALL) '.[benchmark]'
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/frames.py
	$(BIN)/python benchmarks/live.py
	$(BIN)/python benchmarks/dlr.py
	$(BIN)/python benchmarks/against_dynamax.py $(TABLE)

system:
	@dpkg -s $(SYSTEM) >/dev/null 2>&1 || { $(call apt_install,$(SYSTEM)); }
	@command -v chromium >/dev/null || { $(call apt_install,chromium); } || echo 'No Chromium: its tests will skip.'

$(BIN)/pip:
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { $(call apt_install,python3-venv); }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'pip>=23.1'

.venv/analysis.stamp: $(LAYOUT) | $(BIN)/pip
	$(INSTALL) .
	@touch $@

.venv/test.stamp: $(LAYOUT) | $(BIN)/pip
	$(INSTALL) '.[test,nwb$(if $(LAB),$(comma)$(LAB))]'
	$(if $(LAB),$(BIN)/pip install --quiet --no-deps $(TRACKER_PLUGINS))
	@touch $@ .venv/analysis.stamp
