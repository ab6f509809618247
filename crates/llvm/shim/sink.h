#pragma once
#include "llvm/Support/raw_ostream.h"

// Appends to a Rust `Vec<u8>`.
extern "C" void weft_sink_append(void *sink, const char *data, size_t size);

class SinkStream : public llvm::raw_ostream {
  void *sink;
  uint64_t written = 0;
  void write_impl(const char *data, size_t size) override {
    weft_sink_append(sink, data, size);
    written += size;
  }
  uint64_t current_pos() const override { return written; }

public:
  explicit SinkStream(void *sink) : raw_ostream(/*unbuffered=*/true), sink(sink) {}
};
