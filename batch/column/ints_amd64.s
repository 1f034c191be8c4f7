#include "textflag.h"

// The selecting loops keep the row in BX and in each lane of X3, and the count of rows kept in DX.
#define START_SELECTING \
	LEAQ         ·setLanes(SB), R9; \
	MOVL         $4, AX;            \
	VMOVD        AX, X4;            \
	VPBROADCASTD X4, X4;            \
	VPXOR        X3, X3, X3;        \
	XORL         BX, BX;            \
	XORL         DX, DX

// KEEP_LANES appends to DI the rows whose lanes of Y2 are set, once flipped by R8.
#define KEEP_LANES \
	VMOVMSKPD Y2, AX;             \
	XORL      R8, AX;             \
	POPCNTL   AX, R10;            \
	SHLL      $4, AX;             \
	VPADDD    (R9)(AX*1), X3, X2; \
	VMOVDQU   X2, (DI)(DX*4);     \
	VPADDD    X4, X3, X3;         \
	ADDQ      R10, DX;            \
	ADDQ      $4, BX

// func selectAbove(out *int32, values *int64, count int, origin, limit int64, flip int) (kept int)
TEXT ·selectAbove(SB), NOSPLIT, $0-56
	MOVQ         out+0(FP), DI
	MOVQ         values+8(FP), SI
	MOVQ         count+16(FP), CX
	VPBROADCASTQ origin+24(FP), Y0
	VPBROADCASTQ limit+32(FP), Y1
	MOVQ         flip+40(FP), R8
	START_SELECTING

loop:
	VMOVDQU  (SI)(BX*8), Y2
	VPSUBQ   Y0, Y2, Y2
	VPCMPGTQ Y1, Y2, Y2
	KEEP_LANES
	CMPQ     BX, CX
	JLT      loop
	VZEROUPPER
	MOVQ     DX, kept+48(FP)
	RET

// func selectLess(out *int32, a, b *int64, count, flip int) (kept int)
TEXT ·selectLess(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), R11
	MOVQ count+24(FP), CX
	MOVQ flip+32(FP), R8
	START_SELECTING

loop:
	VMOVDQU  (R11)(BX*8), Y2
	VPCMPGTQ (SI)(BX*8), Y2, Y2
	KEEP_LANES
	CMPQ     BX, CX
	JLT      loop
	VZEROUPPER
	MOVQ     DX, kept+40(FP)
	RET

#define WIDEN_RANGE(offset, lows, highs) \
	VMOVDQU   offset(SI), Y4;      \
	VPCMPGTQ  Y4, lows, Y5;        \
	VPCMPGTQ  highs, Y4, Y6;       \
	VBLENDVPD Y5, Y4, lows, lows;  \
	VBLENDVPD Y6, Y4, highs, highs

// func extremes(values *int64, count int, lows, highs *[8]int64)
TEXT ·extremes(SB), NOSPLIT, $0-32
	MOVQ    values+0(FP), SI
	MOVQ    count+8(FP), CX
	VMOVDQU (SI), Y0
	VMOVDQU Y0, Y1
	VMOVDQU Y0, Y2
	VMOVDQU Y0, Y3

loop:
	WIDEN_RANGE(0, Y0, Y2)
	WIDEN_RANGE(32, Y1, Y3)
	ADDQ $64, SI
	SUBQ $8, CX
	JGT  loop

	MOVQ    lows+16(FP), AX
	VMOVDQU Y0, (AX)
	VMOVDQU Y1, 32(AX)
	MOVQ    highs+24(FP), AX
	VMOVDQU Y2, (AX)
	VMOVDQU Y3, 32(AX)
	VZEROUPPER
	RET

#define WIDEN_ALL(loop, extend, width) \
loop:                            \
	PREFETCHT0 1024(SI);         \
	extend     (SI), Y2;         \
	extend     (4*width)(SI), Y3; \
	VPMULUDQ   Y1, Y2, Y2;       \
	VPMULUDQ   Y1, Y3, Y3;       \
	VPADDQ     Y0, Y2, Y2;       \
	VPADDQ     Y0, Y3, Y3;       \
	VMOVDQU    Y2, (DI);         \
	VMOVDQU    Y3, 32(DI);       \
	ADDQ       $(8*width), SI;   \
	ADDQ       $64, DI;          \
	SUBQ       $8, CX;           \
	JGT        loop;             \
	VZEROUPPER;                  \
	RET

// func widen(out *int64, steps *byte, count, width int, least, step int64)
TEXT ·widen(SB), NOSPLIT, $0-48
	MOVQ         out+0(FP), DI
	MOVQ         steps+8(FP), SI
	MOVQ         count+16(FP), CX
	VPBROADCASTQ least+32(FP), Y0
	VPBROADCASTQ step+40(FP), Y1
	CMPQ         width+24(FP), $2
	JEQ          two
	JGT          four
	WIDEN_ALL(one, VPMOVZXBQ, 1)
	WIDEN_ALL(two, VPMOVZXWQ, 2)
	WIDEN_ALL(four, VPMOVZXDQ, 4)
