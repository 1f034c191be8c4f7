#include "textflag.h"

// func findEnds(out []int32, spans []batch.Span, data []byte, first, last byte, distance int) (count int)
TEXT ·findEnds(SB), NOSPLIT, $0-96
	MOVQ         out_base+0(FP), DI
	MOVQ         spans_base+24(FP), SI
	MOVQ         spans_len+32(FP), R8
	MOVQ         data_base+48(FP), R9
	MOVQ         data_len+56(FP), R10
	VPBROADCASTB first+72(FP), Y0
	VPBROADCASTB last+73(FP), Y1
	MOVQ         distance+80(FP), R11
	LEAQ         (R9)(R11*1), R12     // where the last byte is looked for
	SUBQ         $32, R10             // a value that ends beyond this cannot be read in whole vectors
	XORL         BX, BX               // the row
	XORL         DX, DX               // the count
	JMP          more

row:
	MOVL BX, (DI)(DX*4)
	MOVL 0(SI)(BX*8), AX
	MOVL 4(SI)(BX*8), CX
	CMPQ CX, R10
	JGT  keep
	SUBQ R11, CX // the first byte must lie before this
	CMPQ AX, CX
	JGE  next

vector:
	VPCMPEQB  (R9)(AX*1), Y0, Y2
	VPCMPEQB  (R12)(AX*1), Y1, Y3
	VPAND     Y2, Y3, Y2
	VPMOVMSKB Y2, R13
	TESTL     R13, R13
	JNZ       found
	ADDQ      $32, AX
	CMPQ      AX, CX
	JLT       vector
	JMP       next

found:
	BSFL R13, R13
	ADDQ R13, AX
	CMPQ AX, CX
	JGE  next

keep:
	INCQ DX

next:
	INCQ BX

more:
	CMPQ BX, R8
	JLT  row
	VZEROUPPER
	MOVQ DX, count+88(FP)
	RET
