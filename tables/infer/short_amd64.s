#include "go_asm.h"
#include "textflag.h"

// LANES defines a constant that has the same 64 bits in each of four lanes.
#define LANES(name, value) \
	DATA name<>+0(SB)/8, $value;  \
	DATA name<>+8(SB)/8, $value;  \
	DATA name<>+16(SB)/8, $value; \
	DATA name<>+24(SB)/8, $value; \
	GLOBL name<>(SB), RODATA|NOPTR, $32

LANES(one, 1)
LANES(eight, 8)
LANES(lowByte, 0xff)
LANES(lowHalf, 0xffffffff)
LANES(minus, 0x1d) // less '0'
LANES(ones, 0x0101010101010101)
LANES(nines, 0x0909090909090909)
LANES(zeroes, 0x3030303030303030)
LANES(tens, 0x010a010a010a010a)
LANES(hundreds, 0x0001006400010064)
LANES(myriad, 10000)

// START is where a cell starts, or else the last place with eight bytes to read.
#define START(i, to) \
	MOVL (8*i)(SI)(CX*8), to; \
	CMPQ to, R8;              \
	CMOVQHI R8, to

// Each lane holds one cell. A condition is all ones, which is -1, where it holds.
//
// func readShort(values *[window]int64, spans *[window]batch.Span, data []byte, rule *plainRule) (left uint64)
TEXT ·readShort(SB), NOSPLIT, $0-56
	MOVQ values+0(FP), DI
	MOVQ spans+8(FP), SI
	MOVQ data_base+16(FP), DX
	MOVQ data_len+24(FP), R8
	SUBQ $8, R8
	MOVQ rule+40(FP), AX
	VMOVDQU plainRule_factors(AX), Y10
	VPBROADCASTQ plainRule_scale(AX), Y11
	VPBROADCASTQ plainRule_largest(AX), Y12
	VPBROADCASTB plainRule_point(AX), Y13
	VPXOR zeroes<>(SB), Y13, Y13
	VMOVQ R8, X14
	VPBROADCASTQ X14, Y14
	VPXOR Y15, Y15, Y15
	VMOVDQU ones<>(SB), Y9
	VMOVDQU eight<>(SB), Y8
	XORL CX, CX
	XORL BX, BX

four:
	// Y0 is the bytes less '0', Y1 their number, and Y2 not zero for a cell that is left.
	START(0, R9)
	START(1, R10)
	START(2, R11)
	START(3, R12)
	VMOVQ (DX)(R9*1), X0
	VMOVHPS (DX)(R10*1), X0, X0
	VMOVQ (DX)(R11*1), X1
	VMOVHPS (DX)(R12*1), X1, X1
	VINSERTI128 $1, X1, Y0, Y0
	VPXOR zeroes<>(SB), Y0, Y0
	VMOVDQU (SI)(CX*8), Y1
	VPAND lowHalf<>(SB), Y1, Y2
	VPSRLQ $32, Y1, Y1
	VPSUBQ Y2, Y1, Y1
	VPCMPGTQ Y14, Y2, Y2
	VPCMPGTQ Y8, Y1, Y3
	VPOR Y3, Y2, Y2

	// Take off a minus sign (Y3), note a leading zero (Y4), and move the rest to the top.
	VPAND lowByte<>(SB), Y0, Y3
	VPCMPEQQ minus<>(SB), Y3, Y3
	VPADDQ Y3, Y1, Y1
	VPAND Y8, Y3, Y4
	VPSRLVQ Y4, Y0, Y0
	VPAND lowByte<>(SB), Y0, Y4
	VPCMPEQQ Y15, Y4, Y4
	VPSUBQ Y1, Y8, Y5
	VPSLLQ $3, Y5, Y5
	VPSLLVQ Y5, Y0, Y0

	// Y5 is the bytes up to the first point, and Y6 says that there is none. Close its gap.
	VPCMPEQB Y13, Y0, Y5
	VPCMPEQQ Y15, Y5, Y6
	VPSUBQ Y5, Y15, Y7
	VPAND Y7, Y5, Y5
	VPSLLQ $8, Y5, Y5
	VPSUBQ one<>(SB), Y5, Y5
	VPANDN Y5, Y6, Y7
	VPSLLQ $8, Y0, Y5
	VPBLENDVB Y7, Y5, Y0, Y0
	VPSUBUSB nines<>(SB), Y0, Y5
	VPOR Y5, Y2, Y2

	// Y7 is the places: from one to the scale, if there is a point.
	VPOR Y6, Y7, Y7
	VPANDN Y9, Y7, Y7
	VPSADBW Y15, Y7, Y7
	VPCMPEQQ Y15, Y7, Y5
	VPXOR Y6, Y5, Y5
	VPOR Y5, Y2, Y2
	VPCMPGTQ Y11, Y7, Y5
	VPOR Y5, Y2, Y2

	// Y1 is the digits before the point, less one: not negative, and zero after a leading zero.
	VPSUBQ Y7, Y1, Y1
	VPSUBQ Y6, Y1, Y1
	VPSUBQ one<>(SB), Y1, Y1
	VPSUBQ one<>(SB), Y1, Y1
	VPCMPGTQ Y1, Y15, Y5
	VPAND Y4, Y1, Y1
	VPOR Y5, Y2, Y2
	VPOR Y1, Y2, Y2

	// Join the digits in twos, fours and eights, then scale and sign the number.
	VPMADDUBSW tens<>(SB), Y0, Y0
	VPMADDWD hundreds<>(SB), Y0, Y0
	VPMULUDQ myriad<>(SB), Y0, Y1
	VPSRLQ $32, Y0, Y0
	VPADDQ Y1, Y0, Y0
	VPERMD Y10, Y7, Y7
	VPMULUDQ Y7, Y0, Y0
	VPCMPGTQ Y12, Y0, Y5
	VPOR Y5, Y2, Y2
	VPXOR Y3, Y0, Y0
	VPSUBQ Y3, Y0, Y0
	VMOVDQU Y0, (DI)(CX*8)

	VPCMPEQQ Y15, Y2, Y2
	VMOVMSKPD Y2, AX
	SHLQ CX, AX
	ORQ  AX, BX
	ADDQ $4, CX
	CMPQ CX, $const_window
	JB   four

	NOTQ BX
	MOVQ BX, left+48(FP)
	VZEROUPPER
	RET
