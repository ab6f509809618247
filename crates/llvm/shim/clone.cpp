// The C API can only clone a whole module.
#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

extern "C" Module *weft_clone_part(const Module *module, const GlobalValue *const *definitions, size_t count) {
  DenseSet<const GlobalValue *> wanted(definitions, definitions + count);
  ValueToValueMapTy copies;
  return CloneModule(*module, copies, [&](const GlobalValue *value) { return wanted.contains(value); }).release();
}
