# Adds an enumerator to Op, PointwiseOp and DataType in copies of their headers, and expects an error
# in each file that must handle it. Takes ROOT, SCRATCH, and CXX with the build's FLAGS.

function(add_enumerator header include_path enum enumerator)
  file(READ ${ROOT}/${header} text)
  string(REPLACE "enum class ${enum} {" "enum class ${enum} { ${enumerator}," text "${text}")
  file(WRITE ${SCRATCH}/${include_path} "${text}")
endfunction()

set(ir fusions/compiler/ir)
add_enumerator(${ir}/op.h ${ir}/op.h Op NewOperator)
add_enumerator(${ir}/pointwise_ops.h ${ir}/pointwise_ops.h PointwiseOp NewFunction)
add_enumerator(include/nvfuser_bench/fusion.h nvfuser_bench/fusion.h DataType NewType)

set(NewOperator ir/op.h ir/adjoints.cpp ir/cost.cpp ir/verifier.cpp passes/segment.cpp
  codegen/spelling.cpp)
set(NewFunction ir/pointwise_ops.cpp)
set(NewType ir/data_type.h cpu/tiled_scheduler.cpp)

set(source "")
foreach(file IN LISTS NewOperator NewFunction NewType)
  string(APPEND source "#include \"fusions/compiler/${file}\"\n")
endforeach()
file(WRITE ${SCRATCH}/all.cpp "${source}")

# The errors must not depend on the option NVFUSER_BENCH_WERROR.
separate_arguments(FLAGS)
list(REMOVE_ITEM FLAGS -Werror)
execute_process(
  COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C ${CXX} ${FLAGS} -std=c++20 -fsyntax-only
    -I${SCRATCH} -I${ROOT} -I${ROOT}/include ${SCRATCH}/all.cpp
  ERROR_VARIABLE errors)

foreach(enumerator NewOperator NewFunction NewType)
  foreach(file IN LISTS ${enumerator})
    if(NOT errors MATCHES "${file}:[0-9:]+ error: [^\n]*'${enumerator}' not handled")
      message(FATAL_ERROR "${file} compiles without handling ${enumerator}:\n${errors}")
    endif()
  endforeach()
endforeach()
