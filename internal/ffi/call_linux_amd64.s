#include "textflag.h"

GLOBL ·trampoline(SB), NOPTR|RODATA, $8
DATA ·trampoline(SB)/8, $unpack<>(SB)

// unpack is a C function whose one argument is a frame: the function to call,
// the number of stack arguments, six register arguments, and the stack
// arguments. Its own frame has room for 18 of those, and keeps SP aligned.
TEXT unpack<>(SB), NOSPLIT, $144
	MOVQ  DI, R11
	MOVQ  8(R11), CX
	TESTQ CX, CX
	JZ    registers

stack:
	MOVQ 56(R11)(CX*8), AX
	MOVQ AX, -8(SP)(CX*8)
	DECQ CX
	JNZ  stack

registers:
	MOVQ 16(R11), DI
	MOVQ 24(R11), SI
	MOVQ 32(R11), DX
	MOVQ 40(R11), CX
	MOVQ 48(R11), R8
	MOVQ 56(R11), R9
	MOVQ (R11), R10
	XORL AX, AX
	CALL R10
	RET
