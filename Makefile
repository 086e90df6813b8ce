# A thin front for CMake. Each target first installs what it needs, if that is missing.
#
#   make build      the optimised build/passel and build/passel-mpi; MPICC=the MPI compiler
#   make demo       train on the sample in datasets/, and score held-out rows
#   make python     the Python package, in build/python
#   make install    the command, the C library and the manual; PREFIX=folder, DESTDIR=folder
#   make wheel      a wheel and a source distribution, in dist/
#   make deb        Debian packages, in dist/
#   make test       every test; SHARED=folder adds those on reference data sets and topologies
#   make bench      Passel beside its peers; DATA=folder or file, BENCH='options of bench/run.py'
#   make scaling    threads by placement by method; DATA=file, SCALING='options of bench/scaling.py'
#   make bench-hosts    passel-mpi on test hosts in network namespaces, as root; DATA=, HOSTS=
#   make bench-python   the estimators beside the command and scikit-learn; DATA=folder, BENCH=
#   make bench-sweep    every feature beside its peers, on generated sets; SWEEP='rows and options'
#   make package-check  the wheel and the git URL, each installed in a new environment
#   make arm-check  an aarch64 build, and its kernel and solver tests under qemu-user
#   make numa-check placement in a virtual machine with four NUMA nodes; KERNEL=a Linux image
#   make lint       make style (clang-format, ruff, mypy and shellcheck) and make tidy (clang-tidy)
#   make sanitize   the C tests under AddressSanitizer and UndefinedBehaviorSanitizer
#   make race       the race test under ThreadSanitizer
#   make fuzz       libFuzzer on each parser; FUZZ_SECONDS=for each, FUZZ_TARGETS='some of them'
#   make faults     fail each allocation, read and write of every command in turn; FAULTS=options
#   make clean

SHARED ?= $(wildcard ../shared)
DATA ?= $(if $(SHARED),$(SHARED)/data)
WERROR ?= OFF
MPICC ?= mpicc
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 60
JOBS ?= $(shell nproc)

# An MPI that is already there, such as a cluster's own, is used as it is.
MPI_PACKAGES := $(if $(shell command -v $(MPICC)),,mpich libmpich-dev)
LIBRARY_PACKAGES = libhwloc-dev libnuma-dev libopenblas-openmp-dev \
    liblapacke-dev libjansson-dev libxxhash-dev librandom123-dev libfast-float-dev \
    zlib1g-dev libbz2-dev liblzma-dev libzstd-dev
TOOL_PACKAGES = gcc g++ make cmake pkg-config
BUILD_PACKAGES = $(TOOL_PACKAGES) $(LIBRARY_PACKAGES) $(MPI_PACKAGES)
PYTHON_PACKAGES = $(TOOL_PACKAGES) $(LIBRARY_PACKAGES) python3-venv python3-dev
DEB_PACKAGES = dpkg-dev file
BENCH_PACKAGES = $(BUILD_PACKAGES) $(PYTHON_PACKAGES) liblinear-tools time
TEST_PACKAGES = $(BENCH_PACKAGES) $(DEB_PACKAGES) libcriterion-dev \
    bzip2 xz-utils zstd mpich libmpich-dev openmpi-bin libopenmpi-dev
CHECK_PACKAGES = $(TEST_PACKAGES) clang clang-format clang-tidy libclang-rt-dev libomp-dev \
    shellcheck

INSTALL = scripts/install-packages
PIP_INSTALL = -m pip install --quiet --disable-pip-version-check
SHARED_PATH = $(if $(SHARED),$(shell realpath "$(SHARED)"))
CONFIGURE = cmake --log-level=WARNING -DPASSEL_WERROR=$(WERROR) -DPASSEL_SHARED="$(SHARED_PATH)"
BENCH_PYTHON = PYTHONPATH=build/python .venv-bench/bin/python
CTEST = ctest --output-on-failure --no-tests=error --timeout 600 --parallel $(JOBS)
C_FILES = $(shell find include src python examples tests bench \
    -name '*.[ch]' -o -name '*.cpp' -o -name '*.inc')

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: build demo test bench scaling numa-check lint style tidy sanitize race fuzz clean \
    python install wheel deb bench-python bench-hosts bench-sweep package-check arm-check faults \
    peers python-packages build-packages test-packages bench-packages check-packages

# Installing a second MPI can change what mpiexec means, so the MPI is looked for afresh.
build: build-packages
	$(CONFIGURE) -B build -U 'MPI_*' -U 'MPIEXEC*' -DMPI_C_COMPILER=$(MPICC)
	cmake --build build --parallel $(JOBS) --target passel_command
	cmake --build build --parallel $(JOBS) --target passel_mpi

demo: build
	build/passel train datasets/flights-sample.train.svm.xz -o build/demo.model
	build/passel predict build/demo.model datasets/flights-sample.test.svm.xz \
	    -o build/demo.labels 2>&1

python: python-packages
	$(CONFIGURE) -B build
	cmake --build build --parallel $(JOBS) --target passel_python

install: build
	cmake --build build --parallel $(JOBS) --target passel_installed
	cmake --install build --prefix "$(PREFIX)"
	$(if $(DESTDIR),,-ldconfig)

wheel: python-packages .venv/installed
	rm -f dist/*.whl dist/*.tar.gz
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) .venv/bin/python -m build

deb: build
	@$(INSTALL) $(DEB_PACKAGES)
	cmake --build build --parallel $(JOBS) --target passel_installed
	cpack --config build/CPackConfig.cmake -B dist
	rm -r dist/_CPack_Packages

test: test-packages .venv/installed build
	cmake --build build --parallel $(JOBS)
	cd build && $(CTEST)
	PASSEL_SHARED="$(SHARED_PATH)" .venv/bin/python -m pytest

# A peer that cannot be installed is tried again next time, and shows as "not run".
peers: bench-packages .venv-bench/installed
	-xargs -n 1 .venv-bench/bin/python $(PIP_INSTALL) < bench/peers.txt

bench: peers build
	.venv-bench/bin/python bench/run.py $(if $(DATA),--data "$(DATA)") $(BENCH)

bench-sweep: peers build python
	$(BENCH_PYTHON) bench/sweep.py $(SWEEP)

scaling: bench-packages .venv-bench/installed build python
	$(BENCH_PYTHON) bench/scaling.py $(if $(DATA),--data "$(DATA)") $(SCALING)

bench-hosts: bench-packages .venv-bench/installed build
	@$(INSTALL) iproute2
	cmake --build build --parallel $(JOBS) --target bench_all_reduce
	$(BENCH_PYTHON) bench/hosts.py $(if $(DATA),--data "$(DATA)") $(HOSTS)

bench-python: bench-packages .venv-bench/installed build python
	$(BENCH_PYTHON) bench/estimators.py $(if $(DATA),--data "$(DATA)") $(BENCH)

package-check: wheel
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) scripts/check-packages

arm-check:
	@$(INSTALL) $(TOOL_PACKAGES) g++-aarch64-linux-gnu qemu-user
	JOBS=$(JOBS) scripts/check-arm build/arm $(LIBRARY_PACKAGES) libcriterion-dev

numa-check: build
	@$(INSTALL) qemu-system-x86 cpio
	cmake --build build --parallel $(JOBS) --target numa_placement
	scripts/check-numa build $(if $(KERNEL),"$(KERNEL)")

lint: style tidy

# It has a folder of its own so that it can run beside a build. Huge pages speed the analyzer.
tidy: check-packages
	$(CONFIGURE) -B build/tidy
	@printf '%s\n' $(filter %.c %.cpp,$(C_FILES)) | GLIBC_TUNABLES=glibc.malloc.hugetlb=1 \
	    xargs -n 1 -P $(JOBS) clang-tidy -p build/tidy --quiet

style: check-packages .venv/installed
	@clang-format --dry-run --Werror $(C_FILES)
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	shellcheck .ci/run cmake/describe-command scripts/* tests/numa/init

sanitize: check-packages
	$(CONFIGURE) -B build/sanitize -DPASSEL_SANITIZE=address,undefined
	cmake --build build/sanitize --parallel $(JOBS)
	cd build/sanitize && $(CTEST)

# ThreadSanitizer understands LLVM's OpenMP runtime, and not GCC's.
race: check-packages
	CC=clang CXX=clang++ $(CONFIGURE) -B build/race -DPASSEL_SANITIZE=thread
	cmake --build build/race --parallel $(JOBS) --target race seeded_race
	cd build/race && $(CTEST)

fuzz: check-packages
	CC=clang CXX=clang++ $(CONFIGURE) -B build/fuzz \
	    -DPASSEL_SANITIZE=address,undefined,fuzzer-no-link
	cmake --build build/fuzz --parallel $(JOBS) --target fuzzer fuzz_replay
	scripts/fuzz build/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

faults: test-packages .venv/installed build
	cmake --build build --parallel $(JOBS)
	.venv/bin/python tests/faults/campaign.py $(FAULTS)

clean:
	rm -rf build dist .venv .venv-bench

python-packages:
	@$(INSTALL) $(PYTHON_PACKAGES)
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
