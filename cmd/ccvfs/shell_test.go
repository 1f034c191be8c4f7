package main

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"ccvfs/testkit"
)

// typist runs a program on a terminal, and types each line once the text before it has appeared.
const typist = `
import os, pty, sys
pid, terminal = pty.fork()
if pid == 0:
    os.execvp("ccvfs", ["ccvfs", "query", sys.argv[1]])
for awaited, typed in zip(sys.argv[2::2], sys.argv[3::2]):
    seen = b""
    while awaited.encode() not in seen or not seen.endswith((b"data> ", b"... ")):
        seen += os.read(terminal, 4096)
    os.write(terminal, typed.encode())
while True:
    try:
        if not os.read(terminal, 4096):
            break
    except OSError:
        break
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
`

func TestShell(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, testkit.Python(t), "-c", typist, folder(t, map[string]string{"orders.csv": "n\n41\n"}),
		"", "SELECT nothing;\r",
		"error:", "dropped\x03SELECT n + 1\r",
		"... ", "FROM ord\t;\r",
		"42", "SELECT 6 * 9;\r",
		"54", "\x1b[A\r", // the line before, from the history
		"54", "exit\r")
	command.Env = append(os.Environ(), privateHome(t.TempDir())...)
	output(t, command)

	again := exec.CommandContext(ctx, testkit.Python(t), "-c", typist, folder(t, nil), "", "\x1b[A\x1b[A\r", "54", "exit\r")
	again.Env = command.Env
	output(t, again)
}
