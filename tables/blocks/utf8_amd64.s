#include "textflag.h"

#define SPLAT(byte, x, y) \
	MOVL $byte, CX; \
	VMOVD CX, x;    \
	VPBROADCASTB x, y

// FAULTS leaves bytes that are not zero in out where the 32 at the offset are not UTF-8.
#define FAULTS(at, out) \
	VMOVDQU (at-1)(SI)(AX*1), Y0; \
	VMOVDQU (at)(SI)(AX*1), Y1;   \
	VPSRLW $4, Y0, out;           \
	VPSRLW $4, Y1, Y1;            \
	VPAND Y11, out, out;          \
	VPAND Y11, Y0, Y0;            \
	VPAND Y11, Y1, Y1;            \
	VPSHUFB out, Y8, out;         \
	VPSHUFB Y0, Y9, Y0;           \
	VPSHUFB Y1, Y10, Y1;          \
	VPAND Y0, out, out;           \
	VPAND Y1, out, out;           \
	VMOVDQU (at-2)(SI)(AX*1), Y0; \
	VMOVDQU (at-3)(SI)(AX*1), Y1; \
	VPSUBUSB Y12, Y0, Y0;         \
	VPSUBUSB Y13, Y1, Y1;         \
	VPOR Y1, Y0, Y0;              \
	VPAND Y14, Y0, Y0;            \
	VPXOR Y0, out, out

// func checkAVX2(text []byte, start int, faults *[3][16]byte) int
TEXT ·checkAVX2(SB), NOSPLIT, $0-48
	MOVQ text_base+0(FP), SI
	MOVQ text_len+8(FP), DX
	MOVQ start+24(FP), AX
	MOVQ faults+32(FP), BX
	VBROADCASTI128 (BX), Y8
	VBROADCASTI128 16(BX), Y9
	VBROADCASTI128 32(BX), Y10
	SPLAT(0x0f, X11, Y11)
	SPLAT(0x60, X12, Y12) // leaves the top bit on leads of three or four bytes
	SPLAT(0x70, X13, Y13) // and on those of four
	SPLAT(0x80, X14, Y14)
	SUBQ $64, DX
	JMP  test

loop:
	VMOVDQU -3(SI)(AX*1), Y0
	VPOR (SI)(AX*1), Y0, Y0
	VPOR 32(SI)(AX*1), Y0, Y0
	VPMOVMSKB Y0, CX
	TESTL CX, CX
	JZ    next
	FAULTS(0, Y2)
	FAULTS(32, Y3)
	VPOR Y2, Y3, Y2
	VPTEST Y2, Y2
	JNZ   done

next:
	ADDQ $64, AX

test:
	CMPQ AX, DX
	JLE  loop

done:
	VZEROUPPER
	MOVQ AX, ret+40(FP)
	RET
