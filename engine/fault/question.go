package fault

import (
	"errors"
	"fmt"
)

// Question is an Invalid error that one of a few settings would cure.
type Question struct {
	Code    string   `json:"code" doc:"clock_change where naming a time zone may cure it, and otherwise question."`
	Text    string   `json:"text"`
	Choices []Choice `json:"choices"`
}

// Choice is one answer to a Question.
type Choice struct {
	Label   string         `json:"label"`
	Options map[string]any `json:"options" doc:"The reading options that give this answer."`
	Outcome string         `json:"outcome,omitempty" doc:"What a draft would be read as, under this answer."`
}

// Answer returns a choice that sets one option.
func Answer(label, option string, value any) Choice {
	return Choice{Label: label, Options: map[string]any{option: value}}
}

// Ask returns a Question. Its text names the options too, for those who see no choices.
func Ask(choices []Choice, format string, args ...any) error {
	return &Question{Code: "question", Text: fmt.Sprintf(format, args...), Choices: choices}
}

func (q *Question) Error() string { return q.Text }

// Unwrap gives the question its kind.
func (q *Question) Unwrap() error { return &marked{Invalid, q.Text} }

// QuestionOf returns the question that err is or wraps, or nil.
func QuestionOf(err error) *Question {
	q, _ := errors.AsType[*Question](err)
	return q
}

// Count writes "1 row" or "2 rows".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
