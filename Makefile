BUILD_PACKAGES = g++ llvm-22-dev libclang-22-dev libclang-cpp22-dev liblld-22-dev libpolly-22-dev clang-22 \
	libhwloc-dev ocl-icd-opencl-dev libzstd-dev zlib1g-dev libxml2-dev
TEST_PACKAGES = libmpfr6 gdb spirv-tools openmpi-bin libopenmpi-dev python3-venv

TARGET = $(or $(CARGO_TARGET_DIR),target)
OUT = $(TARGET)/release
PYTHON_TOOLS = $(OUT)/python-tools
PYTHON_CLIENTS = $(OUT)/python-clients
INSTALLED = $(OUT)/installed

.PHONY: build demo deb wheel fuzz test clients cargo-install lint packages test-packages

build: packages
	cargo build --release --locked

demo: build
	$(CC) -O2 -Wall -Wextra examples/demo.c -o "$(OUT)/demo" -lOpenCL -lm
	"$(OUT)/weftcl" run -- "$(OUT)/demo"

test: test-packages build
	cargo test --release --locked --no-fail-fast

clients: test-packages build
	python3 -m venv "$(PYTHON_CLIENTS)"
	"$(PYTHON_CLIENTS)/bin/pip" install --quiet --disable-pip-version-check -c bench/clients/requirements.txt \
		pyopencl mako opencv-python-headless
	CHECK_ONLY=1 "$(OUT)/weftcl" run -- "$(PYTHON_CLIENTS)/bin/python" -B bench/clients/with_pyopencl.py
	CHECK_ONLY=1 "$(OUT)/weftcl" run -- "$(PYTHON_CLIENTS)/bin/python" -B bench/clients/with_opencv.py

# Checks that what `cargo install` leaves runs the demo by itself.
cargo-install: demo
	cargo install --locked --force --path crates/cli --root "$(INSTALLED)"
	XDG_DATA_HOME="$$(realpath "$(INSTALLED)")" "$(INSTALLED)/bin/weftcl" run -- "$(OUT)/demo"

lint: test-packages
	cargo fmt --all --check
	cargo clippy --release --locked --all-targets -- -D warnings
	python3 -m venv "$(PYTHON_TOOLS)"
	"$(PYTHON_TOOLS)/bin/pip" install --quiet --disable-pip-version-check -r tools/lint-requirements.txt
	"$(PYTHON_TOOLS)/bin/ruff" check
	"$(PYTHON_TOOLS)/bin/ruff" format --check
	"$(PYTHON_TOOLS)/bin/mypy"

deb wheel: build
	@tools/install-packages python3
	tools/package.py $@ --from "$(OUT)" --to "$(OUT)"

# Coverage for libFuzzer, which needs no nightly compiler. Naming the target keeps it out of build scripts.
FUZZ_FLAGS = -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 -Cdebug-assertions \
	-Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
	-Cllvm-args=-sanitizer-coverage-trace-compares
FUZZ_OUT = $(TARGET)/x86_64-unknown-linux-gnu/release
PARSERS = binary cache options printf protocol spirv
SECONDS = 600

fuzz: packages
	RUSTFLAGS="$(FUZZ_FLAGS)" cargo build --release --locked --target x86_64-unknown-linux-gnu -p weft-fuzz --all-features
	cd "$(FUZZ_OUT)" && for parser in $(PARSERS); do \
		mkdir -p corpus/$$parser && PARSER=$$parser ./fuzz -max_total_time=$(SECONDS) corpus/$$parser || exit; done

packages:
	@tools/install-packages $(BUILD_PACKAGES)

test-packages:
	@tools/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
