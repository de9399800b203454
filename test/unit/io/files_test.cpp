// External data, and what a save does to the files around it.
#include "runtime/io/wire.h"
#include "runtime/support/file.h"
#include "runtime/support/text.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <set>
#include <sys/resource.h>

namespace graft {
namespace {

using namespace test;
namespace fs = std::filesystem;
using Names = std::set<std::string>;

Tensor filled(float number, int64_t count = 200'000) {
  return Tensor::of<float>(std::array{count}, std::vector<float>(count, number));
}

std::unique_ptr<Model> modelWith(Tensor weight) {
  auto model =
      modelFrom("g (float x) => (float[] y) <float w = {0}, float small = {3}> { y = Sum(x, w, small) }");
  model->graph().setInitializer(valueNamed(*model, "w"), std::move(weight));
  return model;
}

/// Zeros, which count how many of their kind are in memory at once.
struct CountedZeros : DeferredBytes {
  struct Counts {
    int now = 0, most = 0;
  };
  CountedZeros(size_t size, Counts& counts) : size(size), counts(counts) {}

  Result<Bytes> compute() const override {
    counts.most = std::max(counts.most, ++counts.now);
    const std::shared_ptr<std::byte> data(static_cast<std::byte*>(std::calloc(size, 1)),
                                          [this](std::byte* bytes) {
                                            --counts.now;
                                            std::free(bytes);
                                          });
    return Bytes({data.get(), size}, data);
  }

  size_t size;
  Counts& counts;
};

class Files : public testing::Test {
protected:
  void SetUp() override {
    std::string pattern = fs::temp_directory_path() / "graft-io-XXXXXX";
    folder_ = mkdtemp(pattern.data());
  }
  void TearDown() override { fs::remove_all(folder_); }

  std::string at(const std::string& name) const { return folder_ / name; }

  Names listing() const {
    Names names;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_))
      names.insert(entry.path().filename());
    return names;
  }

  void write(const std::string& name, const std::string& contents) const {
    fs::create_directories(fs::path(at(name)).parent_path());
    std::ofstream(at(name), std::ios::binary) << contents;
  }

  void saveExternal(const Model& model, const std::string& name) const {
    valueOf(saveModel(model, at(name), {.externalData = true}));
  }

  /// As if the files were too large for memory.
  std::unique_ptr<Model> load(const std::string& name) const {
    return valueOf(loadModel(at(name), {.memoryLimit = 0}));
  }
  Tensor weightOf(const std::string& name) const { return *valueNamed(*load(name), "w").constant(); }

  /// Loads a model in its own folder whose float[2] has these entries of external data.
  std::string errorWith(const std::string& entries) const {
    write("in/m.onnxtxt",
          R"(<ir_version: 10, opset_import: ["" : 21]> g () => (w) <float[2] w = [)" + entries + "]> {}");
    const auto model = loadModel(at("in/m.onnxtxt"));
    return model ? "no error" : model.error().message;
  }

private:
  fs::path folder_;
};

TEST_F(Files, LargeTensorsStayInTheFile) {
  for (const bool externalData : {false, true}) {
    const SavedModel saved = valueOf(saveModel(*modelWith(filled(1)), at("m.onnx"), {externalData}));
    EXPECT_EQ(saved.dataPath, externalData ? at("m.onnx.data") : "");
    const auto model = load("m.onnx");
    EXPECT_TRUE(valueNamed(*model, "w").constant()->fileRange());
    EXPECT_FALSE(valueNamed(*model, "small").constant()->fileRange());
    valueOf(saveModel(*model, at("copy.onnx")));
    EXPECT_TRUE(weightOf("copy.onnx") == filled(1));
  }
}

TEST_F(Files, AModelWithinTheMemoryLimitOutlivesChangesToItsFiles) {
  for (const bool externalData : {false, true}) {
    valueOf(saveModel(*modelWith(filled(1)), at("m.onnx"), {externalData}));
    const auto model = valueOf(loadModel(at("m.onnx")));
    for (const std::string& name : listing())
      write(name, "");
    EXPECT_TRUE(*valueNamed(*model, "w").constant() == filled(1));
    fs::remove(at("m.onnx"));
  }
}

TEST_F(Files, AChangeToAFileThatIsStillNeededIsAnError) {
  const auto longAgo = fs::file_time_type::clock::now() - std::chrono::hours(1);
  for (const std::string name : {"m.onnx", "m.onnx.data"}) {
    for (const bool keepsSize : {false, true}) {
      for (const std::string& old : listing())
        fs::remove(at(old));
      valueOf(saveModel(*modelWith(filled(1)), at("m.onnx"), {.externalData = name != "m.onnx"}));
      fs::last_write_time(at(name), longAgo);
      const auto model = load("m.onnx");
      write(name, std::string(keepsSize ? fs::file_size(at(name)) : 0, 'x'));

      const std::string error =
          at(name) + ": error: the file was changed after it was opened, and its data is still needed\n";
      EXPECT_EQ(encodeModel(*model).error().str(), error);
      for (const bool externalData : {false, true})
        EXPECT_EQ(saveModel(*model, at("copy.onnx"), {externalData}).error().str(), error);
      EXPECT_FALSE(fs::exists(at("copy.onnx")));
    }
  }
}

TEST_F(Files, AChangeIsNoticedEvenIfTheModificationTimeIsPutBack) {
  saveExternal(*modelWith(filled(1)), "m.onnx");
  const std::string data = at("m.onnx.data");
  const auto changeTime = [&] {
    struct stat status{};
    stat(data.c_str(), &status);
    return std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  };
  const Tensor weight = weightOf("m.onnx");
  const auto modified = fs::last_write_time(data);
  const auto changed = changeTime();
  write("m.onnx.data", std::string(fs::file_size(data), 'x'));
  // The file system's clock moves in steps.
  do
    fs::last_write_time(data, modified);
  while (changeTime() == changed);
  EXPECT_FALSE(weight.read());
}

TEST_F(Files, RenamingOrRemovingAFileIsNoChange) {
  saveExternal(*modelWith(filled(1)), "m.onnx");
  const Tensor weight = weightOf("m.onnx");
  fs::rename(at("m.onnx.data"), at("moved"));
  EXPECT_TRUE(weight == filled(1));
  fs::remove(at("moved"));
  EXPECT_TRUE(weight == filled(1));
}

TEST_F(Files, OnlyWeightsBecomeExternalData) {
  const auto model = modelFrom(R"(g (bool c, int64[1] n) => (float[] y, float[] z, float[] k) {
    y = Constant<value = float {0}>()
    z = ConstantOfShape(n)
    k = If<then_branch = a () => (float[] w) <float w = {0}> {}, else_branch = b () => (float[] e) { e = Neg(y) }>(c)
  })");
  valueNamed(*model, "y").producer()->setAttribute({"value", filled(1)});
  valueNamed(*model, "z").producer()->setAttribute({"value", filled(2)});
  Graph& branch = *valueNamed(*model, "k").producer()->subgraphs().front();
  branch.setInitializer(*branch.initializers().front(), filled(3));
  saveExternal(*model, "m.onnx");
  EXPECT_EQ(fs::file_size(at("m.onnx.data")) / 800'000, 2U);
  const auto saved = load("m.onnx");
  const Tensor& attribute = *valueNamed(*saved, "z").producer()->attribute("value")->get<Tensor>();
  EXPECT_EQ(attribute.fileRange()->file->path(), at("m.onnx"));
}

TEST_F(Files, TheNameDecidesTheFormat) {
  const auto model = modelWith(filled(1, 2));
  valueOf(saveModel(*model, at("m.onnxtext")));
  EXPECT_EQ(fs::file_size(at("m.onnxtext")), valueOf(printModel(*model)).size());
  EXPECT_TRUE(weightOf("m.onnxtext") == filled(1, 2));

  for (const char* name : {"m.json", "m.onnxjson", "m.textproto", "m.txtpb", "m.pbtxt", "m.PROTOTXT"})
    EXPECT_TRUE(saveModel(*model, at(name)).error().message.starts_with("this name stands for a model in"));
  EXPECT_EQ(listing(), Names{"m.onnxtext"});
  write("m.json", R"({"ir_version": "10"})");
  EXPECT_TRUE(loadModel(at("m.json")).error().message.starts_with("this name stands for a model in JSON"));

  // As earlier releases wrote them.
  for (const char* name : {"m.onnxtext", "m.json"}) {
    write(name, valueOf(encodeModel(*model)));
    EXPECT_TRUE(weightOf(name) == filled(1, 2));
  }
}

TEST_F(Files, EveryWayOfCopyingKeepsTheBytes) {
  auto model = modelWith(filled(1));
  std::vector<Tensor> weights;
  for (const int64_t count : {257, 131'072, 131'073, 600'001, 5'000'003, 300}) {
    std::vector<int32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), count);
    model->graph().addInitializer(concat('n', count),
                                  weights.emplace_back(Tensor::of<int32_t>(std::array{count}, numbers)));
  }
  // From memory, then between files whose blocks do and do not line up.
  for (const bool externalData : {true, true, false, false, true}) {
    valueOf(saveModel(*model, at("m.onnx"), {externalData}));
    model = load("m.onnx");
    for (const Tensor& weight : weights)
      EXPECT_TRUE(*valueNamed(*model, concat('n', weight.elementCount())).constant() == weight);
  }
}

TEST_F(Files, WritingOverTheInputReplacesItsData) {
  saveExternal(*modelWith(filled(1)), "m.onnx");
  const auto model = load("m.onnx");
  saveExternal(*model, "m.onnx");
  EXPECT_EQ(listing(), (Names{"m.onnx", "m.onnx.1.data"}));
  EXPECT_TRUE(weightOf("m.onnx") == filled(1));
  EXPECT_TRUE(*valueNamed(*model, "w").constant() == filled(1));
  valueOf(saveModel(*load("m.onnx"), at("m.onnx")));
  EXPECT_EQ(listing(), Names{"m.onnx"});
  EXPECT_TRUE(weightOf("m.onnx") == filled(1));
}

TEST_F(Files, DataThatAnotherModelNeedsStays) {
  saveExternal(*modelWith(filled(1)), "m.onnx");
  fs::copy_file(at("m.onnx"), at("input"));
  saveExternal(*load("input"), "m.onnx");
  EXPECT_TRUE(weightOf("input") == filled(1));

  fs::copy_file(at("m.onnx"), at("m.onnx.orig"));
  saveExternal(*modelWith(filled(2)), "m.onnx");
  EXPECT_TRUE(weightOf("m.onnx.orig") == filled(1));
  EXPECT_TRUE(weightOf("m.onnx") == filled(2));
}

TEST_F(Files, OnlyFilesNamedAsDataAreRemoved) {
  for (const std::string name : {"w.bin", "notes"}) {
    saveExternal(*modelWith(filled(1)), "m.onnx");
    fs::rename(at("m.onnx.data"), at(name));
    std::string bytes(fs::file_size(at("m.onnx")), '\0');
    std::ifstream(at("m.onnx"), std::ios::binary).read(bytes.data(), std::ssize(bytes));
    write("m.onnx", bytes.replace(bytes.find("m.onnx.data"), 11, "./././" + name));
    valueOf(saveModel(*load("m.onnx"), at("m.onnx")));
  }
  EXPECT_EQ(listing(), (Names{"m.onnx", "notes"}));
}

TEST_F(Files, TheInputsDataFileIsNoPlaceForAModel) {
  saveExternal(*modelWith(filled(1)), "m.onnx");
  EXPECT_FALSE(saveModel(*load("m.onnx"), at("m.onnx.data")));
  EXPECT_TRUE(weightOf("m.onnx") == filled(1));
}

TEST_F(Files, ACancelledSaveChangesNothing) {
  saveExternal(*modelWith(filled(1)), "m.onnx");
  for (int allowed = 0;; ++allowed) {
    int calls = 0;
    const SaveOptions options{.externalData = true,
                              .companions = {{at("m.encodings"), "{}"}},
                              .progress = [&](uint64_t done, uint64_t total) {
                                EXPECT_LE(done, total);
                                return calls++ < allowed;
                              }};
    if (saveModel(*modelWith(filled(2)), at("m.onnx"), options)) break;
    EXPECT_EQ(listing(), (Names{"m.onnx", "m.onnx.data"}));
    EXPECT_TRUE(weightOf("m.onnx") == filled(1));
  }
  EXPECT_EQ(listing(), (Names{"m.encodings", "m.onnx", "m.onnx.1.data"}));
}

TEST_F(Files, AKillOrAFullDiskLeavesTheOldModel) {
  saveExternal(*modelWith(filled(1)), "m.onnx");
  const auto model = modelWith(filled(2));
  const SaveOptions killing{.externalData = true,
                            .progress = [](uint64_t, uint64_t) { return std::raise(SIGKILL) == 0; }};
  EXPECT_EXIT(valueOf(saveModel(*model, at("m.onnx"), killing)), testing::KilledBySignal(SIGKILL), "");

  const auto saveWithLittleRoom = [&] {
    const rlimit limit{10'000, 10'000};
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, SIG_IGN);
    std::fputs(saveModel(*model, at("m.onnx")).error().str().c_str(), stderr);
    std::_Exit(0);
  };
  EXPECT_EXIT(saveWithLittleRoom(), testing::ExitedWithCode(0),
              "m.onnx: error: cannot write: File too large");
  EXPECT_TRUE(weightOf("m.onnx") == filled(1));
}

TEST_F(Files, AModelAndItsCompanionsArriveTogetherOrNotAtAll) {
  write("m.encodings", "old");
  const SaveOptions options{.externalData = true,
                            .companions = {{at("m.encodings"), "newer"}},
                            .progress = [&](uint64_t, uint64_t) {
                              fs::create_directory(at("m.onnx"));
                              return true;
                            }};
  EXPECT_FALSE(saveModel(*modelWith(filled(1)), at("m.onnx"), options));
  EXPECT_EQ(listing(), (Names{"m.encodings", "m.onnx"}));
  EXPECT_EQ(fs::file_size(at("m.encodings")), 3U);
  EXPECT_EQ(saveModel(*modelWith(filled(1)), at("no/m.onnx")).error().message,
            "cannot write: No such file or directory");
}

TEST_F(Files, AReplacedFileKeepsItsPermissions) {
  write("m.onnx", "");
  fs::permissions(at("m.onnx"), fs::perms::owner_read | fs::perms::owner_write);
  saveExternal(*modelWith(filled(1)), "m.onnx");
  for (const char* name : {"m.onnx", "m.onnx.data"})
    EXPECT_EQ(fs::status(at(name)).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Files, DeferredTensorsAreComputedOneAtATime) {
  CountedZeros::Counts counts;
  const auto model = modelWith(filled(1));
  for (int i = 0; i < 5; ++i)
    model->graph().addInitializer(concat('z', i), Tensor(ElementType::UInt8, std::array<int64_t, 1>{5000},
                                                         std::make_shared<CountedZeros>(5000, counts)));
  saveExternal(*model, "a.onnx");
  valueOf(saveModel(*model, at("b.onnx")));
  EXPECT_EQ(counts.most, 1);
}

TEST_F(Files, OverTwoGigabytesSwitchesToExternalData) {
  CountedZeros::Counts counts;
  const auto model = modelWith(Tensor(ElementType::Float, std::array<int64_t, 1>{1 << 29},
                                      std::make_shared<CountedZeros>(size_t{1} << 31, counts)));
  EXPECT_FALSE(encodeModel(*model));
  std::string said;
  EXPECT_FALSE(saveModel(*model, at("m.onnx"),
                         {.warn = [&](const Diagnostic& note) { said = note.message; },
                          .progress = [](uint64_t, uint64_t) { return false; }}));
  EXPECT_EQ(said,
            "the model is over 2 GB, so its weights go to external data in " + quote(at("m.onnx.data")));
}

TEST_F(Files, ExternalDataMustFitAndStayInTheFolder) {
  write("in/sub/w", "0123456789");
  write("outside", "01234567");
  fs::create_symlink("../outside", at("in/link"));
  fs::create_symlink("..", at("in/up"));
  fs::create_symlink("sub/w", at("in/near"));
  EXPECT_EQ(errorWith(R"("location": "./sub/w", "offset": "2", "length": "8")"), "no error");
  EXPECT_EQ(errorWith(R"("location": "near")"), "no error");
  EXPECT_EQ(errorWith(R"("location": "sub/../../outside")"),
            "its data file 'sub/../../outside' is outside the model's folder");
  EXPECT_EQ(errorWith(R"("location": ")" + at("outside") + '"'),
            "its data file " + quote(at("outside")) + " is outside the model's folder");
  EXPECT_EQ(errorWith(R"("location": "link")"),
            "its data file 'link' is a link that leads outside the model's folder");
  EXPECT_EQ(errorWith(R"("location": "up/outside")"),
            "its data file 'up/outside' is a link that leads outside the model's folder");
  EXPECT_EQ(errorWith(R"("location": "gone")"),
            "cannot open its data file " + quote(at("in/gone")) + ": No such file or directory");
  EXPECT_EQ(errorWith(R"("location": "sub")"), "is a folder, not a file");
  EXPECT_EQ(errorWith(R"("offset": "0")"), "its external data has no location");
  EXPECT_EQ(errorWith(R"("location": "sub/w", "length": "4")"), "float[2] takes 8 bytes, but its data has 4");
  EXPECT_EQ(errorWith(R"("location": "sub/w", "offset": "-1")"),
            "the offset of its external data is '-1', which is not a number of bytes");
  for (const char* offset : {"3", "18446744073709551615"})
    EXPECT_EQ(errorWith(concat(R"("location": "sub/w", "offset": ")", offset, '"')),
              concat("its 8 bytes at offset ", offset, " run past the end of ", quote(at("in/sub/w")),
                     ", which has 10"));
}

TEST_F(Files, AHuggingFaceCacheLoadsAndItsBlobsAreNeverTouched) {
  const std::string snapshot = "snapshots/main/onnx/m.onnx";
  fs::create_directories(at("snapshots/main/onnx"));
  fs::create_directories(at("blobs"));
  saveExternal(*modelWith(filled(1)), snapshot);
  for (const auto& [name, blob] :
       {std::pair(snapshot, "blobs/1a"), std::pair(snapshot + ".data", "blobs/2b")}) {
    fs::rename(at(name), at(blob));
    fs::create_symlink(concat("../../../", blob), at(name));
  }
  const auto size = fs::file_size(at("blobs/1a"));
  valueOf(saveModel(*load(snapshot), at(snapshot)));
  EXPECT_TRUE(weightOf(snapshot) == filled(1));
  EXPECT_EQ(fs::file_size(at("blobs/1a")), size);
  EXPECT_EQ(fs::file_size(at("blobs/2b")), 800'000U);
}

TEST_F(Files, AFileForEachTensorNeedsFewDescriptors) {
  const auto descriptors = [] { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); };
  std::string tensors;
  for (int i = 0; i < 600; ++i) {
    write(concat(i), std::string(io::asText(valueOf(filled(static_cast<float>(i), 300).read()))));
    tensors += concat(i == 0 ? "" : ",", "float[300] w", i, R"( = ["location": ")", i, "\"]");
  }
  write("m.onnxtxt", R"(<ir_version: 10, opset_import: ["" : 21]> g () => () <)" + tensors + "> {}");
  const auto model = load("m.onnxtxt");
  EXPECT_LT(descriptors(), 300);
  EXPECT_TRUE(*valueNamed(*model, "w599").constant() == filled(599, 300));
  write("599", "short");
  EXPECT_FALSE(valueNamed(*model, "w599").constant()->read());
}

} // namespace
} // namespace graft
