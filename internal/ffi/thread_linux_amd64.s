#include "textflag.h"

// func ThreadID() uintptr
TEXT ·ThreadID(SB), NOSPLIT, $0-8
	MOVQ 0(FS), AX
	MOVQ AX, ret+0(FP)
	RET
