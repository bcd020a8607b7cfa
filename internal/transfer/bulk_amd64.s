#include "textflag.h"

// LINE copies 64 bytes at an offset from SI and DI, past the caches.
#define LINE(at) \
	MOVOU      (at+0)(SI), X0  \
	MOVOU      (at+16)(SI), X1 \
	MOVOU      (at+32)(SI), X2 \
	MOVOU      (at+48)(SI), X3 \
	PREFETCHT0 (at+256)(SI)    \
	MOVNTO     X0, (at+0)(DI)  \
	MOVNTO     X1, (at+16)(DI) \
	MOVNTO     X2, (at+32)(DI) \
	MOVNTO     X3, (at+48)(DI)

// func streamBlocks(dst, src *byte, size int)
TEXT ·streamBlocks(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ size+16(FP), CX

block:
	MOVQ $32, AX

lines:
	LINE(0)
	LINE(64)
	LINE(4096)
	LINE(4160)
	LINE(8192)
	LINE(8256)
	LINE(12288)
	LINE(12352)
	ADDQ $128, SI
	ADDQ $128, DI
	DECQ AX
	JNZ  lines
	ADDQ $12288, SI
	ADDQ $12288, DI
	SUBQ $16384, CX
	JGT  block
	SFENCE
	RET
