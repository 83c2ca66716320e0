// The tables of shapes that several registrations share.
#pragma once

#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench {

// These add shapes of the form {batch, channels, size}, for images of size x size.
std::function<void(ShapeTable*)> planesUpTo(int64_t size);
void resNetShapes(ShapeTable* table);
void resNextShapes(ShapeTable* table);

// Adds shapes of the form {rows, hidden}.
void rowShapes(ShapeTable* table);
// Adds the same shapes in the form {hidden, rows}.
void reducedFirstShapes(ShapeTable* table);

}  // namespace nvfuser_bench
