// Package note holds what the engine has to tell a user about a file or a job, in a form that a program
// can act on without reading the sentence.
package note

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/fault"
)

// Note is one remark.
type Note struct {
	Code   string            `json:"code" doc:"What it is about. A code keeps its meaning, and its sentence may change."`
	Values []json.RawMessage `json:"values" doc:"What its sentence is made from, in that sentence's order."`
	Text   string            `json:"text"`
}

// New makes a note. Its sentence is a format of package fmt, which takes the values.
func New(code, sentence string, values ...any) Note {
	n := Note{Code: code, Values: []json.RawMessage{}, Text: fmt.Sprintf(sentence, values...)}
	for _, value := range values {
		encoded, err := json.Marshal(value)
		if err != nil { // JSON has no infinity.
			encoded = json.RawMessage("null")
		}
		n.Values = append(n.Values, encoded)
	}
	return n
}

// Quote is a value that is a user's own text. A sentence has it shortened and in quotes.
type Quote string

func (q Quote) String() string { return fault.Quote(string(q)) }

// List is a value that is several such texts. A sentence has the first few.
type List []string

func (l List) String() string { return fault.List(l) }

type count struct {
	number int
	noun   string
}

// Count is a value that is a number of things. A sentence has it as "1 row" or "2 rows".
func Count(number int, noun string) fmt.Stringer { return count{number, noun} }

func (c count) String() string { return fault.Count(c.number, c.noun) }

func (c count) MarshalJSON() ([]byte, error) { return json.Marshal(c.number) }

// Notes are in the order in which a user should read them.
type Notes []Note

// Add adds a New note.
func (n *Notes) Add(code, sentence string, values ...any) {
	*n = append(*n, New(code, sentence, values...))
}

// Within returns the notes with a place before each sentence, such as "In the simulations".
func (n Notes) Within(place string) Notes {
	placed := slices.Clone(n)
	for i := range placed {
		placed[i].Text = place + ": " + placed[i].Text
	}
	return placed
}

// Published are notes as the API gives them.
type Published struct {
	Sentences []string `json:"notes" doc:"What a user should know, such as every decision taken in reading a file."`
	Notes     Notes    `json:"coded_notes" doc:"The same notes with their codes and values."`
}

// Publish returns the notes in both forms. No list in them is nil.
func (n Notes) Publish() Published {
	p := Published{Sentences: []string{}, Notes: append(Notes{}, n...)}
	for i, note := range n {
		p.Notes[i].Values = append([]json.RawMessage{}, note.Values...)
		p.Sentences = append(p.Sentences, note.Text)
	}
	return p
}
