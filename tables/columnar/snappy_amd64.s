#include "textflag.h"

// func decodeCommon(dst, src []byte, written, read int) (newWritten, newRead int)
TEXT ·decodeCommon(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), R8
	MOVQ dst_len+8(FP), R9
	MOVQ src_base+24(FP), R10
	MOVQ src_len+32(FP), R11
	MOVQ written+48(FP), DI
	MOVQ read+56(FP), SI
	ADDQ R8, DI
	ADDQ R10, SI
	LEAQ -144(R8)(R9*1), R9    // a turn writes at most 60+64+8 bytes
	LEAQ -80(R10)(R11*1), R11  // and reads at most 61+8
	XORL R13, R13
	PCALIGN $32

turn:
	CMPQ DI, R9
	JGE  done
	CMPQ SI, R11
	JGE  done

	// A literal, taken as empty if the tag is a copy. BX becomes the bytes after it.
	MOVQ    (SI), AX
	MOVOU   1(SI), X0
	MOVOU   X0, (DI)
	MOVL    AX, CX
	ANDL    $0xfc, CX
	LEAL    (CX)(CX*1), DX
	MOVQ    AX, BX
	SHRQ    $16, BX
	SHRXQ   DX, BX, BX
	SHRL    $2, CX
	LEAL    2(CX), DX
	INCL    CX
	TESTB   $3, AX
	CMOVQNE AX, BX
	CMOVLNE R13, CX
	CMOVLNE R13, DX
	CMPL    CX, $4
	JA      longLiteral

copy:
	// A copy with an offset of one byte (CX is 1) or of two (CX is 2).
	ADDQ    CX, DI
	ADDQ    DX, SI
	MOVL    BX, CX
	ANDL    $3, CX
	JPE     done               // a second literal, or an offset of four bytes
	MOVBLZX BX, AX
	SHRL    $8, BX
	MOVWLZX BX, R12            // the offset of two bytes
	MOVBLZX BX, BX
	MOVL    AX, DX
	SHRL    $5, DX
	SHLL    $8, DX
	ORL     DX, BX             // the offset of one
	SHRL    $2, AX
	LEAL    1(AX), DX          // the length with two
	ANDL    $7, AX
	ADDL    $4, AX             // the length with one
	CMPL    CX, $2
	CMOVLEQ R12, BX
	CMOVLEQ DX, AX
	MOVQ    DI, DX
	SUBQ    BX, DX
	CMPQ    DX, R8
	JLT     done               // it starts before the block
	CMPL    BX, AX
	JB      overlap
	MOVOU   (DX), X0
	CMPL    AX, $16
	JA      longCopy

store:
	MOVOU X0, (DI)

next:
	ADDQ AX, DI
	LEAQ 1(SI)(CX*1), SI
	JMP  turn

longLiteral:
	CMPL  CX, $60
	JA    done
	MOVQ  (SI)(DX*1), BX
	CMPL  CX, $16
	JBE   copy
	MOVOU 17(SI), X1
	MOVOU 33(SI), X2
	MOVOU 49(SI), X3
	MOVOU X1, 16(DI)
	MOVOU X2, 32(DI)
	MOVOU X3, 48(DI)
	JMP   copy

overlap:
	// The copy repeats its first BX bytes. Each move gets that many right, or all eight.
	TESTL BX, BX
	JZ    done
	XORL  R12, R12
	CMPL  BX, $8
	JA    wide
	MOVQ  (DX), X0

repeat:
	MOVQ X0, (DI)(R12*1)
	ADDL BX, R12
	CMPL R12, AX
	JB   repeat
	JMP  next

wide:
	MOVQ (DX)(R12*1), X0
	MOVQ X0, (DI)(R12*1)
	ADDL $8, R12
	CMPL R12, AX
	JB   wide
	JMP  next

longCopy:
	MOVOU 16(DX), X1
	MOVOU 32(DX), X2
	MOVOU 48(DX), X3
	MOVOU X1, 16(DI)
	MOVOU X2, 32(DI)
	MOVOU X3, 48(DI)
	JMP   store

done:
	SUBQ R8, DI
	SUBQ R10, SI
	MOVQ DI, newWritten+64(FP)
	MOVQ SI, newRead+72(FP)
	RET
