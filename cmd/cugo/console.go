package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// A console is a command's input and output.
type console struct {
	in          io.Reader
	out         *bufio.Writer
	warnings    io.Writer
	json, color bool
}

func newConsole(in io.Reader, out, warnings io.Writer, json bool) *console {
	file, isFile := out.(*os.File)
	color := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return &console{in, bufio.NewWriter(out), warnings, json, color}
}

// A style is a terminal's code for a look.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	purple style = "35"
	cyan   style = "36"
)

// printable replaces the characters with which a file could command a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func (c *console) printf(s style, format string, args ...any) {
	text := printable(fmt.Sprintf(format, args...))
	if body := strings.TrimRight(text, "\n"); c.color && s != plain {
		text = "\x1b[" + string(s) + "m" + body + "\x1b[0m" + text[len(body):]
	}
	fmt.Fprint(c.out, text)
}

func writeJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
