package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"ccvfs/accounts"
)

func newPasswordCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "password",
		Short: "Hash a password for the config file",
		Long:  "Read a password from the terminal or standard input, and print the value of passwordHash for it.",
		Example: `  ccvfs password
  openssl rand -base64 18 | tee secret.txt | ccvfs password`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			typed, err := readPassword()
			if err != nil {
				return err
			}
			password := strings.TrimRight(string(typed), "\r\n")
			if password == "" {
				return errors.New("the password is empty")
			}
			_, err = fmt.Println(accounts.NewPassword(password).Hash())
			return err
		},
	}
}

func readPassword() ([]byte, error) {
	stdin := int(os.Stdin.Fd())
	if !term.IsTerminal(stdin) {
		return io.ReadAll(os.Stdin)
	}
	fmt.Fprint(os.Stderr, "Password: ")
	defer fmt.Fprintln(os.Stderr)
	return term.ReadPassword(stdin)
}
