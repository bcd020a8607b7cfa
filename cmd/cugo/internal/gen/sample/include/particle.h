#pragma once
#include <stdint.h>

typedef float real;

enum class Phase : uint8_t { Solid, Liquid = 7 };
enum Sign { SIGN_NEGATIVE = -1, SIGN_POSITIVE = 1 };

struct Tagged {
  char tag;
};

struct __align__(16) Particle : Tagged {
  double mass;
  float4 velocity;
  Phase phase;
  int16_t cell[2][3];
  bool alive;
  real radius;
};
