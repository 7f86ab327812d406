package sheet

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
)

const zipMagic = "PK\x03\x04"

// Unpack takes the content out of a gzip file or a zip archive. It leaves any other file as it is.
func Unpack(file []byte, options Options) (*Raw, error) {
	raw := &Raw{Content: file}
	var content io.Reader
	var err error
	switch {
	case len(file) > MaxBytes:
		return nil, ErrTooManyBytes
	case bytes.HasPrefix(file, []byte("\x1f\x8b")):
		content, err = gzip.NewReader(bytes.NewReader(file))
	case bytes.HasPrefix(file, []byte(zipMagic)):
		content, err = raw.openMember(options)
	}
	if err == nil && content != nil {
		raw.Content, err = io.ReadAll(io.LimitReader(content, MaxBytes+1))
	}
	switch {
	case err != nil && fault.KindOf(err) == fault.Internal:
		return nil, fault.Invalidf("the compressed file cannot be read: %v", err)
	case len(raw.Content) > MaxBytes:
		return nil, ErrTooManyBytes
	}
	return raw, err
}

// openMember returns nil for a workbook, which is a zip archive too.
func (raw *Raw) openMember(options Options) (io.Reader, error) {
	const mostMembers, margin = 200, 10
	archive, err := zip.NewReader(bytes.NewReader(raw.Content), int64(len(raw.Content)))
	if err != nil || slices.ContainsFunc(archive.File,
		func(f *zip.File) bool { return f.Name == "[Content_Types].xml" }) {
		return nil, err
	}
	members := slices.DeleteFunc(archive.File, func(f *zip.File) bool {
		return f.FileInfo().IsDir() || strings.HasPrefix(path.Base(f.Name), ".")
	})
	switch {
	case len(members) == 1:
		return members[0].Open()
	case len(members) == 0 || len(members) > mostMembers:
		return nil, errors.New("it holds no file, or very many; unpack it and use the one with the observations")
	case members[0].Name == "mimetype":
		return nil, errors.New("it is an OpenDocument file; save it as .xlsx or CSV")
	}
	var names []string
	var candidates []candidate
	var sections []section
	for _, member := range members {
		size, start := judge(member, options)
		names = append(names, member.Name)
		candidates = append(candidates, candidate{"The file " + member.Name, member.Name, size})
		sections = append(sections, section{name: member.Name, header: sectionOf("", start).header})
	}
	chosen, err := chosenBy("file", options.File, names)
	if err != nil {
		return nil, err
	}
	chosen = raw.offer("file", candidates, chosen, margin)
	raw.position.File = names[chosen]
	if alike := alikeSections(sections, sections[chosen]); options.File == "" && len(alike) > 1 {
		raw.doubt = askAmong("file", alike, nil, "and then append the others")
	}
	return members[chosen].Open()
}

// judge goes by a member's name, or by its first records, which it returns. Notes and pictures have no size.
func judge(member *zip.File, options Options) (size float64, first []record) {
	const sampled = 1 << 16
	size = float64(member.UncompressedSize64)
	if slices.Contains([]string{".xlsx", ".parquet", ".nc", ".json", ".jsonl"},
		strings.ToLower(path.Ext(member.Name))) {
		return size, nil
	}
	content, err := member.Open()
	if err != nil {
		return 0, nil
	}
	start, _ := io.ReadAll(io.LimitReader(content, sampled)) // Reading it whole will tell of any damage.
	sample := &Raw{Content: start}
	if sample.openText(Options{Encoding: options.Encoding}) != nil ||
		2*countRows(sample.records) < len(sample.records) {
		return 0, nil
	}
	return size, sample.records
}
