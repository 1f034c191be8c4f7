#include "go_asm.h"
#include "textflag.h"

// Both kernels are markPortably, which names each step. They differ in how they
// make masks of a chunk, and places of a mask.
//
//	AX the marker       BX separators, then all marks    R9  inside
//	SI the chunk        CX line feeds                    R10 afterMark
//	R8 the text's end   DX quotes                        R12 afterClose
//	DI the next mark    R11 carriage returns             X14 all ones

#define ENTER \
	MOVQ m+0(FP), AX;                \
	MOVQ text_base+8(FP), SI;        \
	MOVQ text_len+16(FP), R8;        \
	ADDQ SI, R8;                     \
	MOVQ marks_base+32(FP), DI;      \
	MOVQ marker_marks(AX), BX;       \
	LEAQ (DI)(BX*4), DI;             \
	MOVQ marker_inside(AX), R9;      \
	MOVQ marker_afterMark(AX), R10;  \
	MOVQ marker_afterClose(AX), R12; \
	VPCMPEQB X14, X14, X14

#define LEAVE \
	SUBQ marks_base+32(FP), DI;      \
	SHRQ $2, DI;                     \
	MOVQ DI, marker_marks(AX);       \
	MOVQ text_len+16(FP), R8;        \
	ADDQ R8, marker_offset(AX);      \
	MOVQ R9, marker_inside(AX);      \
	MOVQ R10, marker_afterMark(AX);  \
	MOVQ R12, marker_afterClose(AX); \
	VZEROUPPER;                      \
	RET

#define SPLAT(byte, x, to) \
	MOVL $byte, BX; \
	VMOVD BX, x;    \
	VPBROADCASTB x, to

// COUNT_LINES sets the zero flag if quotes play no part in this chunk.
#define COUNT_LINES \
	ORQ CX, BX;                 \
	POPCNTQ CX, R13;            \
	ADDQ R13, marker_lines(AX); \
	ANDQ marker_quoting(AX), DX; \
	MOVQ marker_afterReturn(AX), R13; \
	ORQ DX, R13;                \
	ORQ R9, R13;                \
	ORQ R12, R13

// A carry-less product with all ones is prefixXOR.
#define MASK_QUOTED \
	VMOVQ DX, X2;                     \
	VPCLMULQDQ $0, X14, X2, X2;       \
	VMOVQ X2, R13;                    \
	XORQ R9, R13;                     \ // inside
	MOVQ R13, R9;                     \
	SARQ $63, R9;                     \
	ANDNQ BX, R13, BX;                \
	ANDNQ CX, R13, CX;                \
	ANDNQ DX, R13, R14;               \ // closes
	ANDQ DX, R13;                     \ // opens
	LEAQ (R12)(R14*2), R15;           \ // afterClose
	MOVQ R14, R12;                    \
	SHRQ $63, R12;                    \
	ORQ BX, DX;                       \
	ORQ R11, DX;                      \
	ANDNQ R15, DX, DX;                \ // odd after a closing quote
	LEAQ (R10)(BX*2), R14;            \
	ORQ R15, R14;                     \
	ANDNQ R13, R14, R14;              \ // odd before an opening quote
	ORQ R14, DX;                      \
	ANDQ R15, R13;                    \
	ORQ R13, marker_doubled(AX);      \
	ANDQ R15, R11;                    \ // closeReturns
	MOVQ marker_afterReturn(AX), R14; \
	LEAQ (R14)(R11*2), R14;           \
	ANDNQ R14, CX, R14;               \ // odd after those
	ORQ R14, DX;                      \
	ORQ DX, marker_odd(AX);           \
	SHRQ $63, R11;                    \
	MOVQ R11, marker_afterReturn(AX)

// COUNT_MARKS leaves in CX where this chunk's marks will end. Writing more than that does no harm.
#define COUNT_MARKS \
	MOVQ BX, R10;                \
	SHRQ $63, R10;               \
	POPCNTQ CX, CX;              \
	ADDQ CX, marker_records(AX); \
	POPCNTQ BX, CX;              \
	LEAQ (DI)(CX*4), CX

#define MASK_AVX2(of, to) \
	VPCMPEQB Y0, of, Y2; \
	VPCMPEQB Y1, of, Y3; \
	VPMOVMSKB Y2, to;    \
	VPMOVMSKB Y3, R13;   \
	SHLQ $32, R13;       \
	ORQ R13, to

#define PLACE(i) \
	TZCNTQ BX, R13; \
	BLSRQ BX, BX;   \
	ADDL DX, R13;   \
	MOVL R13, (4*i)(DI)

// func markAVX2(m *marker, text []byte, marks []uint32)
TEXT ·markAVX2(SB), NOSPLIT, $0-56
	ENTER
	VPBROADCASTB marker_sep(AX), Y8
	VPBROADCASTB marker_quote(AX), Y9
	SPLAT(10, X10, Y10)
	SPLAT(13, X11, Y11)
	VPXOR Y12, Y12, Y12 // all bytes ORed
	JMP   test

chunk:
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	VPOR Y0, Y12, Y12
	VPOR Y1, Y12, Y12
	MASK_AVX2(Y8, BX)
	MASK_AVX2(Y10, CX)
	MASK_AVX2(Y9, DX)
	COUNT_LINES
	JZ unquoted
	MASK_AVX2(Y11, R11)
	MASK_QUOTED

unquoted:
	COUNT_MARKS
	MOVQ SI, DX
	SUBQ text_base+8(FP), DX
	ADDQ marker_offset(AX), DX

places:
	PLACE(0); PLACE(1); PLACE(2); PLACE(3); PLACE(4); PLACE(5); PLACE(6); PLACE(7)
	ADDQ $32, DI
	CMPQ DI, CX
	JB   places
	MOVQ CX, DI
	ADDQ $64, SI

test:
	CMPQ SI, R8
	JB   chunk
	VPMOVMSKB Y12, BX
	ORQ  BX, marker_high(AX)
	LEAVE

DATA counting<>+0(SB)/8, $0x0706050403020100
DATA counting<>+8(SB)/8, $0x0f0e0d0c0b0a0908
DATA counting<>+16(SB)/8, $0x1716151413121110
DATA counting<>+24(SB)/8, $0x1f1e1d1c1b1a1918
DATA counting<>+32(SB)/8, $0x2726252423222120
DATA counting<>+40(SB)/8, $0x2f2e2d2c2b2a2928
DATA counting<>+48(SB)/8, $0x3736353433323130
DATA counting<>+56(SB)/8, $0x3f3e3d3c3b3a3938
GLOBL counting<>(SB), RODATA|NOPTR, $64

#define MASK_AVX512(of, to) \
	VPCMPEQB Z0, of, K1; \
	KMOVQ K1, to

// func markAVX512(m *marker, text []byte, marks []uint32)
TEXT ·markAVX512(SB), NOSPLIT, $0-56
	ENTER
	VPBROADCASTB marker_sep(AX), Z8
	VPBROADCASTB marker_quote(AX), Z9
	SPLAT(10, X10, Z10)
	SPLAT(13, X11, Z11)
	VPXORQ Z12, Z12, Z12 // all bytes ORed
	VMOVDQU64 counting<>(SB), Z5
	VPBROADCASTD marker_offset(AX), Z6
	MOVL $64, BX
	VPBROADCASTD BX, Z7
	JMP test

chunk:
	VMOVDQU64 (SI), Z0
	VPORQ Z0, Z12, Z12
	MASK_AVX512(Z8, BX)
	MASK_AVX512(Z10, CX)
	MASK_AVX512(Z9, DX)
	COUNT_LINES
	JZ unquoted
	MASK_AVX512(Z11, R11)
	MASK_QUOTED

unquoted:
	COUNT_MARKS
	KMOVQ BX, K2
	VMOVDQA64 Z5, Z1
	VPCOMPRESSB Z5, K2, Z1

places:
	VPMOVZXBD X1, Z2
	VPADDD Z6, Z2, Z2
	VMOVDQU64 Z2, (DI)
	VALIGND $4, Z1, Z1, Z1
	ADDQ $64, DI
	CMPQ DI, CX
	JB   places
	MOVQ CX, DI
	VPADDD Z7, Z6, Z6
	ADDQ $64, SI

test:
	CMPQ SI, R8
	JB   chunk
	VPMOVB2M Z12, K1
	KMOVQ K1, BX
	ORQ  BX, marker_high(AX)
	LEAVE
