package sheet

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"path"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/net/html/charset"
)

// markup goes through a worksheet's XML for what excelize gives only by holding the whole sheet in memory:
// each cell's style, whether it has a formula, and the merged ranges.
type markup struct {
	decoder *xml.Decoder
	// line is the number of the row whose cells come next, or beyond all once the rows have ended.
	line   int
	merged [][2]place
}

// markedCell is all of a cell but its value.
type markedCell struct {
	column, style        int
	isNumber, hasFormula bool
}

func openMarkup(file []byte, sheet string) (*markup, error) {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	var book struct {
		Sheets []struct {
			Name string `xml:"name,attr"`
			ID   string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:",attr"`
		}
	}
	for name, into := range map[string]any{"xl/workbook.xml": &book, "xl/_rels/workbook.xml.rels": &links} {
		decoder, err := decoderOf(archive, name)
		if err == nil {
			err = decoder.Decode(into)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, s := range book.Sheets {
		for _, link := range links.Relationship {
			if s.Name == sheet && s.ID == link.ID {
				decoder, err := decoderOf(archive, path.Join("xl", strings.TrimPrefix(link.Target, "/xl/")))
				return &markup{decoder: decoder}, err
			}
		}
	}
	return nil, errors.New("a sheet is missing")
}

func decoderOf(archive *zip.Reader, name string) (*xml.Decoder, error) {
	member, err := archive.Open(name) // It reads from memory, and needs no closing.
	if err != nil {
		return nil, err
	}
	decoder := xml.NewDecoder(member)
	decoder.CharsetReader = charset.NewReaderLabel
	return decoder, nil
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// cellsOf returns the cells of a line, which must come after the last that was asked for.
func (m *markup) cellsOf(line int) (cells []markedCell, err error) {
	for m.line <= line {
		token, err := m.decoder.RawToken()
		if errors.Is(err, io.EOF) {
			m.line = math.MaxInt
			break
		}
		if err != nil {
			return nil, err
		}
		if element, isStart := token.(xml.StartElement); isStart {
			cells = m.take(element, cells)
		}
	}
	return cells, nil
}

// take notes one element. A row or a cell that does not say where it is follows the one before.
func (m *markup) take(element xml.StartElement, cells []markedCell) []markedCell {
	switch element.Name.Local {
	case "row":
		stated, _ := strconv.Atoi(attribute(element, "r"))
		m.line = max(m.line+1, stated)
	case "c":
		c := markedCell{isNumber: cmp.Or(attribute(element, "t"), "n") == "n"}
		c.style, _ = strconv.Atoi(attribute(element, "s")) // With none, it has the first.
		c.column = placeOf(attribute(element, "r")).column
		if len(cells) > 0 {
			c.column = max(c.column, cells[len(cells)-1].column+1)
		}
		cells = append(cells, c)
	case "f":
		if len(cells) > 0 {
			cells[len(cells)-1].hasFormula = true
		}
	case "mergeCell":
		from, to, _ := strings.Cut(attribute(element, "ref"), ":")
		m.merged = append(m.merged, [2]place{placeOf(from), placeOf(to)})
	}
	return cells
}

// placeOf gives the zero value for what is no cell's name.
func placeOf(name string) place {
	column, line, err := excelize.CellNameToCoordinates(name)
	if err != nil {
		return place{}
	}
	return place{line, column - 1}
}

// mergedRanges come after all the rows. Each has its first cell and its last.
func (m *markup) mergedRanges() ([][2]place, error) {
	_, err := m.cellsOf(math.MaxInt - 1)
	return m.merged, err
}
