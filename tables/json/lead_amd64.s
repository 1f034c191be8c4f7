#include "go_asm.h"
#include "textflag.h"

// BYTES defines a constant that repeats eight bytes four times.
#define BYTES(name, value) \
	DATA name<>+0(SB)/8, $value;  \
	DATA name<>+8(SB)/8, $value;  \
	DATA name<>+16(SB)/8, $value; \
	DATA name<>+24(SB)/8, $value; \
	GLOBL name<>(SB), RODATA|NOPTR, $32

BYTES(twos, 0x0202020202020202)
BYTES(spaces, 0x2020202020202020)
BYTES(backslashes, 0x5c5c5c5c5c5c5c5c)
BYTES(zeroes, 0x3030303030303030)
BYTES(nines, 0x0909090909090909)

// followAVX2 is followPortably for leads of up to 32 bytes.
//
//	SI the text   R8 the last place with 96 bytes to read   R9  the record
//	DI the lead   AX its place                              R10 its member
//	BX the start of the value, and DX its end
//
// func followAVX2(text []byte, at int, next *lead, record uint64) (stop int, last *lead)
TEXT ·followAVX2(SB), NOSPLIT, $0-64
	MOVQ text_base+0(FP), SI
	MOVQ text_len+8(FP), R8
	SUBQ $96, R8
	MOVQ at+24(FP), AX
	MOVQ next+32(FP), DI
	MOVQ record+40(FP), R9

next:
	MOVQ lead_member(DI), R10
	TESTQ R10, R10
	JZ   done
	MOVQ (lead_text+8)(DI), BX
	CMPQ BX, $const_leadHead
	JA   done
	CMPQ AX, R8
	JG   done
	CMPQ member_record(R10), R9
	JE   done
	VMOVDQU (SI)(AX*1), Y0
	VPXOR lead_head(DI), Y0, Y0
	VPTEST lead_mask(DI), Y0
	JNZ  done
	ADDQ AX, BX
	MOVBLZX (SI)(BX*1), CX
	CMPB CL, $0x22
	JNE  unquoted
	LEAQ 1(BX), DX

string:
	// Flipping bit 1 moves the quote next to the control characters.
	VMOVDQU (SI)(DX*1), Y0
	VPXOR twos<>(SB), Y0, Y1
	VPMINUB spaces<>(SB), Y1, Y2
	VPCMPEQB Y1, Y2, Y1
	VPCMPEQB backslashes<>(SB), Y0, Y0
	VPOR Y1, Y0, Y0
	VPMOVMSKB Y0, CX
	TZCNTL CX, CX
	LEAQ (DX)(CX*1), DX
	JC   longer
	CMPB (SI)(DX*1), $0x22
	JNE  done
	INCQ DX

found:
	MOVL BX, member_start(R10)
	MOVL DX, member_end(R10)
	MOVQ R9, member_record(R10)
	MOVB $0, member_escaped(R10)
	MOVQ DX, AX
	LEAQ member_follower(R10), DI
	JMP  next

longer:
	CMPQ DX, R8
	JLE  string
	JMP  done

unquoted:
	CMPB CL, $0x39
	JA   word

	// R11 has a bit for each byte from DX on that is no digit, or lies too far to tell.
	XORL DX, DX
	CMPB CL, $0x2d
	SETEQ DL
	ADDQ BX, DX
	VMOVDQU (SI)(DX*1), Y0
	VPSUBB zeroes<>(SB), Y0, Y0
	VPMINUB nines<>(SB), Y0, Y1
	VPCMPEQB Y0, Y1, Y0
	VPMOVMSKB Y0, R11
	NOTQ R11
	TZCNTQ R11, CX
	JZ   done
	CMPB (SI)(DX*1), $0x30
	JE   zero

whole:
	ADDQ CX, DX
	CMPB (SI)(DX*1), $0x2e
	JNE  digits
	INCQ CX
	SARXQ CX, R11, R11
	TZCNTQ R11, CX
	JZ   done
	LEAQ 1(DX)(CX*1), DX

digits:
	// What follows may be neither a further digit nor an exponent.
	MOVBLZX (SI)(DX*1), CX
	LEAL -0x30(CX), R11
	CMPL R11, $9
	JBE  done
	ORL  $0x20, CX
	CMPL CX, $0x65
	JNE  found
	JMP  done

zero:
	CMPQ CX, $1
	JE   whole
	JMP  done

word:
	// Which of the words comes is hard to predict, so no branch depends on it.
	XORL DX, DX
	CMPB CL, $0x66
	SETEQ DL
	ADDQ BX, DX
	MOVL (SI)(DX*1), R11
	ADDQ $4, DX
	MOVL $0x6c6c756e, R12 // null
	MOVL $0x65757274, R13 // true
	CMPB CL, $0x74
	CMOVLEQ R13, R12
	MOVL $0x65736c61, R13 // alse
	CMPB CL, $0x66
	CMOVLEQ R13, R12
	CMPL R11, R12
	JE   found

done:
	MOVQ AX, stop+48(FP)
	MOVQ DI, last+56(FP)
	VZEROUPPER
	RET
