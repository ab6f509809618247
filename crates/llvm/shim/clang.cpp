// Runs clang's front end in this process. It sees only the files that the caller hands it.
#include "clang/CodeGen/CodeGenAction.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/VirtualFileSystem.h"
#include "sink.h"

using namespace llvm;

struct WeftEntry {
  bool is_directory;
  uint64_t identity;
  const char *data;
  size_t size;
};
extern "C" bool weft_files_find(void *files, const char *path, size_t length, WeftEntry *entry);

namespace {

struct CallerFile : vfs::File {
  vfs::Status description;
  std::string contents;
  CallerFile(vfs::Status description, StringRef contents) : description(description), contents(contents) {}
  ErrorOr<vfs::Status> status() override { return description; }
  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &name, int64_t, bool, bool) override {
    return MemoryBuffer::getMemBufferCopy(contents, name);
  }
  std::error_code close() override { return {}; }
};

struct CallerFiles : vfs::FileSystem {
  void *files;
  explicit CallerFiles(void *files) : files(files) {}

  ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
    std::string name = path.str();
    WeftEntry entry;
    if (!weft_files_find(files, name.data(), name.size(), &entry))
      return std::make_error_code(std::errc::no_such_file_or_directory);
    auto type = entry.is_directory ? sys::fs::file_type::directory_file : sys::fs::file_type::regular_file;
    vfs::Status status(name, sys::fs::UniqueID(0, entry.identity), {}, 0, 0, entry.size, type, sys::fs::all_read);
    return std::make_unique<CallerFile>(status, StringRef(entry.data, entry.size));
  }
  ErrorOr<vfs::Status> status(const Twine &path) override {
    auto file = openFileForRead(path);
    return file ? (*file)->status() : file.getError();
  }
  vfs::directory_iterator dir_begin(const Twine &, std::error_code &) override { return {}; }
  ErrorOr<std::string> getCurrentWorkingDirectory() const override { return std::string("."); }
  std::error_code setCurrentWorkingDirectory(const Twine &) override { return {}; }
};

} // namespace

extern "C" Module *weft_clang_compile(LLVMContext *context, const char *const *arguments, size_t count, void *files,
                                      void *log) {
  SinkStream stream(log);
  clang::CompilerInstance instance;
  {
    clang::DiagnosticOptions options;
    clang::TextDiagnosticPrinter printer(stream, options);
    clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), options, &printer, false);
    if (!clang::CompilerInvocation::CreateFromArgs(instance.getInvocation(), {arguments, count}, diagnostics))
      return nullptr;
  }
  instance.setVirtualFileSystem(makeIntrusiveRefCnt<CallerFiles>(files));
  instance.createDiagnostics(new clang::TextDiagnosticPrinter(stream, instance.getDiagnosticOpts()));
  instance.setVerboseOutputStream(stream);
  clang::EmitLLVMOnlyAction action(context);
  bool compiled = instance.ExecuteAction(action);
  // A context that discards names refuses to parse text.
  context->setDiscardValueNames(false);
  return compiled ? action.takeModule().release() : nullptr;
}
