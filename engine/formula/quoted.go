package formula

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
)

// quotedNames are the names in backticks of one line, by the identifiers that stand in for them.
type quotedNames map[string]string

// quoted also matches strings and comments, in which a backtick means nothing.
var quoted = regexp.MustCompile("(`[^`]+`)+|\"[^\"]*\"|#.*")

// maskQuoted puts a plain identifier in the place of each name in backticks. It is as long, so that errors still point
// at the right character. Within a name, two backticks stand for one.
func maskQuoted(line string) (masked string, names quotedNames) {
	const firstRareLetter = 0x20000
	names = quotedNames{}
	return quoted.ReplaceAllStringFunc(line, func(match string) string {
		if match[0] != '`' {
			return match
		}
		standIn := string(rune(firstRareLetter+len(names))) + strings.Repeat("_", utf8.RuneCountInString(match)-1)
		names[standIn] = strings.ReplaceAll(match[1:len(match)-1], "``", "`")
		return standIn
	}), names
}

// of returns the name that an identifier stands for.
func (names quotedNames) of(identifier string) string {
	if name, isQuoted := names[identifier]; isQuoted {
		return name
	}
	return identifier
}

// restore puts the names back into a message about their line.
func (names quotedNames) restore(message string) string {
	for standIn, name := range names {
		message = strings.ReplaceAll(message, standIn, Written(name))
	}
	return message
}

// Visit implements ast.Visitor, and gives each identifier its real name.
func (names quotedNames) Visit(node *ast.Node) {
	if identifier, isName := (*node).(*ast.IdentifierNode); isName {
		identifier.Value = names.of(identifier.Value)
	}
}

var plainName = regexp.MustCompile(`^` + identifier + `$`)

// Written is a name as a formula has to write it.
func Written(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}
