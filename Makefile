# A thin front for CMake. Each target first installs what it needs, if that is missing.
#
#   make build      the optimised build/passel and build/passel-mpi
#   make demo       train on the sample in datasets/, and score held-out rows
#   make test       every test; SHARED=folder adds those on reference data sets and topologies
#   make bench      Passel beside its peers; DATA=folder or file, BENCH='options of bench/run.py'
#   make scaling    threads by placement by method; DATA=file, SCALING='options of bench/scaling.py'
#   make numa-check placement in a virtual machine with four NUMA nodes; KERNEL=a Linux image
#   make lint       clang-format, clang-tidy, ruff, mypy and shellcheck
#   make sanitize   the C tests under AddressSanitizer and UndefinedBehaviorSanitizer
#   make race       the race test under ThreadSanitizer
#   make clean

SHARED ?= $(wildcard ../shared)
DATA ?= $(if $(SHARED),$(SHARED)/data)
WERROR ?= OFF
JOBS ?= $(shell nproc)

# An MPI that is already there, such as a cluster's own, is used as it is.
MPI_PACKAGES := $(if $(shell command -v mpicc),,mpich libmpich-dev)
BUILD_PACKAGES = gcc g++ cmake pkg-config libhwloc-dev libnuma-dev libopenblas-openmp-dev \
    liblapacke-dev libjansson-dev libxxhash-dev librandom123-dev libfast-float-dev \
    zlib1g-dev libbz2-dev liblzma-dev libzstd-dev $(MPI_PACKAGES)
BENCH_PACKAGES = $(BUILD_PACKAGES) python3-venv python3-dev liblinear-tools time
TEST_PACKAGES = $(BUILD_PACKAGES) python3-venv liblinear-tools time libcriterion-dev \
    bzip2 xz-utils zstd mpich libmpich-dev openmpi-bin libopenmpi-dev
CHECK_PACKAGES = $(TEST_PACKAGES) clang clang-format clang-tidy libclang-rt-dev libomp-dev \
    shellcheck

INSTALL = scripts/install-packages
PIP_INSTALL = -m pip install --quiet --disable-pip-version-check
SHARED_PATH = $(if $(SHARED),$(shell realpath "$(SHARED)"))
CONFIGURE = cmake --log-level=WARNING -DPASSEL_WERROR=$(WERROR) -DPASSEL_SHARED="$(SHARED_PATH)"
CTEST = ctest --output-on-failure --no-tests=error --timeout 600 --parallel $(JOBS)
C_FILES = $(shell find include src tests bench -name '*.[ch]' -o -name '*.cpp' -o -name '*.inc')

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: build demo test bench scaling numa-check lint sanitize race clean \
    build-packages test-packages bench-packages check-packages

build: build-packages
	$(CONFIGURE) -B build
	cmake --build build --parallel $(JOBS) --target passel_command
	cmake --build build --parallel $(JOBS) --target passel_mpi

demo: build
	build/passel train datasets/flights-sample.train.svm.xz -o build/demo.model
	build/passel predict build/demo.model datasets/flights-sample.test.svm.xz \
	    -o build/demo.labels 2>&1

test: test-packages .venv/installed build
	cmake --build build --parallel $(JOBS)
	cd build && $(CTEST)
	PASSEL_SHARED="$(SHARED_PATH)" .venv/bin/python -m pytest

# A peer that cannot be installed is tried again next time, and shows as "not run".
bench: bench-packages .venv-bench/installed build
	-xargs -n 1 .venv-bench/bin/python $(PIP_INSTALL) < bench/peers.txt
	.venv-bench/bin/python bench/run.py $(if $(DATA),--data "$(DATA)") $(BENCH)

scaling: bench-packages .venv-bench/installed build
	.venv-bench/bin/python bench/scaling.py $(if $(DATA),--data "$(DATA)") $(SCALING)

numa-check: build
	@$(INSTALL) qemu-system-x86 cpio
	cmake --build build --parallel $(JOBS) --target numa_placement
	scripts/check-numa build $(if $(KERNEL),"$(KERNEL)")

lint: check-packages .venv/installed
	$(CONFIGURE) -B build
	@clang-format --dry-run --Werror $(C_FILES)
	@printf '%s\n' $(filter %.c %.cpp,$(C_FILES)) | \
	    xargs -n 1 -P $(JOBS) clang-tidy -p build --quiet
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	shellcheck .ci/run scripts/* tests/numa/init

sanitize: check-packages
	$(CONFIGURE) -B build/sanitize -DPASSEL_SANITIZE=address,undefined
	cmake --build build/sanitize --parallel $(JOBS)
	cd build/sanitize && $(CTEST)

# ThreadSanitizer understands LLVM's OpenMP runtime, and not GCC's.
race: check-packages
	CC=clang CXX=clang++ $(CONFIGURE) -B build/race -DPASSEL_SANITIZE=thread
	cmake --build build/race --parallel $(JOBS)
	cd build/race && $(CTEST)

clean:
	rm -rf build .venv .venv-bench

build-packages:
	@$(INSTALL) $(BUILD_PACKAGES)
test-packages:
	@$(INSTALL) $(TEST_PACKAGES)
bench-packages:
	@$(INSTALL) $(BENCH_PACKAGES)
check-packages:
	@$(INSTALL) $(CHECK_PACKAGES)

.venv/installed: requirements-dev.txt
.venv-bench/installed: bench/requirements.txt
.venv/installed .venv-bench/installed: datasets/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/python $(PIP_INSTALL) $(addprefix -r ,$^)
	touch $@
