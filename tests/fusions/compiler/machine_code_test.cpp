#include "fusions/compiler/cuda/machine_code.h"

#include <gtest/gtest.h>

namespace nvfuser_bench::compiler {
namespace {

TEST(MachineCode, CountsLoopsDivisionsAndWidthsButNoSubroutine) {
  const MachineCode code = readListing(R"(
kernel:
        /*0000*/                   I2F.U32.RP R0, R1 ;
        /*0010*/                   I2F.U32 R0, R1 ;
        /*0020*/                   LDG.E.U16 R2, desc[UR4][R2.64] ;
        /*0030*/               @P0 BRA `(.L_x_2) ;
.L_x_0:
        /*0040*/                   LDG.E.128.CONSTANT R4, desc[UR4][R2.64] ;
.L_x_1:
        /*0050*/                   HMMA.16816.F32 R8, R4, R6, R8 ;
        /*0060*/              @!P1 BRA `(.L_x_1) ;
        /*0070*/              @!P2 BRA `(.L_x_0) ;
.L_x_2:
        /*0080*/                   STG.E.64 desc[UR4][R2.64], R8 ;
        /*0090*/                   BRA.U !UP0, `(.L_x_2) ;
        /*00a0*/                   EXIT ;
.L_x_3:
        /*00b0*/                   I2F.U64.RP R0, R2 ;
        /*00c0*/                   BRA `(.L_x_3);
)");
  EXPECT_EQ(code.instructions, 11);
  EXPECT_EQ(code.integerDivisions, 2);
  EXPECT_EQ(code.narrowestBulkAccess, 8);
  ASSERT_EQ(code.loops.size(), 2);
  EXPECT_EQ(code.loops[0].instructions, 4);
  EXPECT_TRUE(code.loops[0].multipliesMatrices);
  EXPECT_EQ(code.loops[1].instructions, 2);
  EXPECT_FALSE(code.loops[1].multipliesMatrices);
}

}  // namespace
}  // namespace nvfuser_bench::compiler
