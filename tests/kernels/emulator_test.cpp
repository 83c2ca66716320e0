// The emulator must catch what a GPU would punish, and count what a kernel moves.
#include "base/text.h"
#include "fusions/batch_norm.h"
#include "tests/support/kernel_test.h"

namespace nvfuser_bench::emulator {
namespace {

class Emulator : public testing::Test {
 protected:
  void SetUp() override {
    if (testEmulator() == nullptr) {
      GTEST_SKIP() << "another back end";
    }
  }

  // Runs `body` in one cluster of blocks of 64 threads, with `data` at 64 floats.
  static std::vector<float> run(const std::string& body, Order order = Order::Forward,
                                int cluster = 1) {
    const std::string source =
        "using namespace nvfuser_bench::runtime; using Data = float*;"
        "NVFUSER_ENTRY(kernel, 64, 1, Data, data) { const unsigned i = threadIndex();"
        "auto* shared = (float*)sharedMemory();\n" +
        body + "}";
    std::vector<float> values(64);
    const float* data = values.data();
    runGrid({testEmulator()->compile(source, "kernel"),
             &data,
             sizeof(data),
             cluster,
             {64, 256, cluster},
             order,
             nullptr});
    return values;
  }
};

TEST_F(Emulator, ShufflesWithinAWarp) {
  const std::vector<float> values = run("data[i] = shuffleXor(i, 5);");
  EXPECT_EQ(values[0], 5);
  EXPECT_EQ(values[33], 36);
}

// The expected places are those of the PTX manual's figures for m16n8k16 and ldmatrix.
TEST_F(Emulator, TensorCoresHaveTheManualsLayout) {
  // A[9][11] is lane 5's a7, B[11][6] is lane 25's b3, and C[9][6] is lane 7's c2.
  const std::vector<float> sums =
      run("float c[4] = {}; const unsigned a[4] = {0, 0, 0, i == 5 ? 0x40000000u : 0};"
          "multiplyMatrices<true>(c, a, 0, i == 25 ? 0x40400000u : 0);"
          "data[i] = c[0] + 10 * c[1] + 100 * c[2] + 1000 * c[3];");
  EXPECT_EQ(sums[7], 600);
  EXPECT_EQ(std::ranges::count(sums, 0), 63);

  const auto loaded = [](const char* transposed) {
    return run(concat("auto* s = (unsigned short*)shared; s[i] = i; s[64 + i] = 64 + i;",
                      "syncBlock(); unsigned w[4]; loadMatrices<", transposed,
                      ">(w, s + i % 16 * 8); data[i] = w[1] >> 16;"));
  };
  EXPECT_EQ(loaded("false")[6], 64 + 1 * 8 + 5);
  EXPECT_EQ(loaded("true")[6], 64 + 5 * 8 + 1);
}

TEST_F(Emulator, RefusesDivergenceAndMisalignment) {
  EXPECT_REFUSAL("divergent barrier", run("if (i < 32) syncBlock();"));
  EXPECT_REFUSAL("divergent barrier", run("if (i < 32) syncBlock();\n else syncBlock();"));
  EXPECT_REFUSAL("divergent shuffle", run("if (i % 2) shuffleXor(0, 1);"));
  EXPECT_REFUSAL("misaligned", run("unsigned words[4]; loadGlobal<16>(words, data + 1);"));
}

TEST_F(Emulator, AMissingBarrierShowsInSomeOrder) {
  const std::string write = "if (i == 0) *shared = 7;";
  EXPECT_EQ(run(write + "syncBlock(); data[i] = *shared;", Order::Backward)[63], 7);
  EXPECT_TRUE(std::isnan(run(write + "data[i] = *shared;", Order::Backward)[63]));
}

TEST_F(Emulator, ACopyLandsOnlyWhenAwaited) {
  const std::string copy = "data[i] = 7; startCopy<4>(shared + i, data + i); endCopyGroup();";
  EXPECT_EQ(run(copy + "awaitCopies<0>(); data[i] = shared[i] + 1;")[5], 8);
  EXPECT_TRUE(
      std::isnan(run(copy + "awaitCopies<1>(); data[i] = shared[i]; awaitCopies<0>();")[5]));
  EXPECT_REFUSAL("nobody waited", run(copy));
}

TEST_F(Emulator, PassesMessagesWithinACluster) {
  const auto exchange = [](const std::string& barrier, int bytes) {
    return run(concat("if (i == 0) openCounter(shared); syncBlock();", barrier,
                      "if (i == 0) { expectBytes(shared, ", bytes, ");",
                      "sendToPeer(1 - blockIndex(), shared + 2, 5 + blockIndex(), shared); }",
                      "awaitPhase(shared, 0); data[blockIndex()] = shared[2];"),
               Order::Forward, /*cluster=*/2);
  };
  const std::string barrier = "arriveInCluster(); awaitCluster();";
  const std::vector<float> values = exchange(barrier, 4);
  EXPECT_EQ(values[0], 6);
  EXPECT_EQ(values[1], 5);
  EXPECT_REFUSAL("deadlock", exchange(barrier, 8));
  EXPECT_REFUSAL("not open", exchange("", 4));
}

TEST_F(Emulator, TheSanitiserEndsAnAccessOutOfBounds) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(run("unsigned word; loadGlobal<4>(&word, data + i + 1);"), "heap-buffer-overflow");
}

TEST_F(Emulator, BatchNormReadsAndWritesOnceAndWideWhereAChannelFitsOnChip) {
  for (const Shape& sizes : {Shape{32, 24, 7, 7}, Shape{19, 12, 14, 14}, Shape{3, 4, 56, 56}}) {
    const at::Tensor x = randomTensor(sizes, DataType::Half);
    const auto parameter = [&] { return randomTensor({sizes[1]}); };
    testEmulator()->startCounting();
    const at::Tensor y = runFused(graphOf(setupBatchNorm, DataType::Half),
                                  {x, parameter(), parameter(), parameter(), parameter()})[0];
    const Traffic read = testEmulator()->trafficIn(x.data_ptr(), x.nbytes());
    const Traffic written = testEmulator()->trafficIn(y.data_ptr(), y.nbytes());
    testEmulator()->stopCounting();
    EXPECT_EQ(read.bytesRead, x.nbytes());
    EXPECT_EQ(written.bytesWritten, y.nbytes());
    EXPECT_EQ(read.bytesWritten + written.bytesRead, 0);
    EXPECT_EQ(read.narrowestAccess, 16);
    EXPECT_EQ(written.narrowestAccess, 16);
  }
}

}  // namespace
}  // namespace nvfuser_bench::emulator
