BUILD_PACKAGES = g++ llvm-22-dev libclang-22-dev libclang-cpp22-dev liblld-22-dev libpolly-22-dev clang-22 \
	libhwloc-dev ocl-icd-opencl-dev libzstd-dev zlib1g-dev libxml2-dev
TEST_PACKAGES = openmpi-bin libopenmpi-dev python3-venv

OUT = $(or $(CARGO_TARGET_DIR),target)/release
PYTHON_TOOLS = $(OUT)/python-tools

.PHONY: build demo test lint packages test-packages

build: packages
	cargo build --release --locked

demo: build
	$(CC) -O2 -Wall -Wextra examples/demo.c -o "$(OUT)/demo" -lOpenCL -lm
	"$(OUT)/weftcl" run -- "$(OUT)/demo"

test: test-packages build
	cargo test --release --locked --no-fail-fast

lint: test-packages
	cargo fmt --all --check
	cargo clippy --release --locked --all-targets -- -D warnings
	python3 -m venv "$(PYTHON_TOOLS)"
	"$(PYTHON_TOOLS)/bin/pip" install --quiet --disable-pip-version-check -r tools/lint-requirements.txt
	"$(PYTHON_TOOLS)/bin/ruff" check
	"$(PYTHON_TOOLS)/bin/ruff" format --check
	"$(PYTHON_TOOLS)/bin/mypy"

packages:
	@tools/install-packages $(BUILD_PACKAGES)

test-packages:
	@tools/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
