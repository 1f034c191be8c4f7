package delimited

func bestKernel() func(*marker, []byte, []uint32) { return markPortably }
