// Runs lld's ELF linker in this process.
#include "lld/Common/Driver.h"
#include "sink.h"

LLD_HAS_DRIVER(elf)

extern "C" bool weft_lld_link(const char *const *arguments, size_t count, void *log) {
  SinkStream stream(log);
  return lld::lldMain({arguments, count}, stream, stream, {{lld::Gnu, &lld::elf::link}}).retCode == 0;
}
