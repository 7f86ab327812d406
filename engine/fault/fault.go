// Package fault marks the errors that a user can act on. Every other error is the program's own.
package fault

import (
	"errors"
	"fmt"
)

// Kind says whose move it is. The command line maps kinds to exit codes, and the API to statuses.
type Kind int

// The kinds of error.
const (
	Internal  Kind = iota // a bug, or trouble with the machine
	Invalid               // an unusable file or setting
	TooLarge              // input beyond a stated limit
	NotFound              // no such dataset, job or file
	Conflict              // a request that the present state rules out
	NoSpace               // a full disk
	Forbidden             // what the operator has not allowed, or a token may not do
	Busy                  // more at once than the server takes from one caller
)

type marked struct {
	kind    Kind
	message string
}

func (m *marked) Error() string { return m.message }

// New returns an error of the given kind. Its message names the place and the cure.
func New(kind Kind, format string, args ...any) error {
	return &marked{kind, fmt.Sprintf(format, args...)}
}

// Invalidf is New for the commonest kind.
func Invalidf(format string, args ...any) error { return New(Invalid, format, args...) }

// KindOf returns the kind of err, or of the error that it wraps.
func KindOf(err error) Kind {
	if m, ok := errors.AsType[*marked](err); ok {
		return m.kind
	}
	return Internal
}

type coded struct {
	error
	code string
}

func (c coded) Unwrap() error { return c.error }

// Coded gives an error a code, by which a program can tell it from others without reading its message.
func Coded(code string, err error) error { return coded{err, code} }

// CodeOf returns the code of err or of an error that it wraps, or "".
func CodeOf(err error) string {
	if c, ok := errors.AsType[coded](err); ok {
		return c.code
	}
	if question := QuestionOf(err); question != nil {
		return question.Code
	}
	return ""
}
