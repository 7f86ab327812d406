// Package manual renders the pages of package docs as HTML, and searches them.
//
// The server gives each file the path that it has in the repository, so the pages' own links need no change.
package manual

import (
	"bytes"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"

	"github.com/prequel/prequel/docs"
)

// Root is where the server has the manual.
const Root = "/docs/"

// Front is the page that lists the others.
const Front = Root + "README.md"

// Link is a title with its address on the server.
type Link struct{ Title, Address string }

// Page is a page of the manual.
type Page struct {
	Link
	HTML     string
	Sections []Section
}

// Section runs from a heading to the next.
type Section struct {
	Link
	Level int
	// Text has no markup.
	Text string
	// Links are those that start an item of a list.
	Links []Link
}

// Pages are in the order of their addresses.
var Pages = sync.OnceValue(func() (pages []Page) {
	// Nothing can fail in reading what is embedded.
	_ = fs.WalkDir(docs.Files, ".", func(name string, _ fs.DirEntry, _ error) error {
		if path.Ext(name) == ".md" {
			source, _ := docs.Files.ReadFile(name)
			pages = append(pages, render(Root+name, source))
		}
		return nil
	})
	return pages
})

// Find returns the page at an address.
func Find(address string) (Page, bool) {
	for _, page := range Pages() {
		if page.Address == address {
			return page, true
		}
	}
	return Page{}, false
}

// Contents are the front page's groups of links.
func Contents() []Section {
	front, _ := Find(Front)
	return front.Sections[1:]
}

// The pages are the project's own, so their HTML is let through. It only makes anchors.
var markdown = goldmark.New(
	goldmark.WithExtensions(extension.Table),
	goldmark.WithParserOptions(parser.WithAutoHeadingID()),
	goldmark.WithRendererOptions(html.WithUnsafe()),
)

// scrollable lets a keyboard reach what may be wider than the window.
var scrollable = strings.NewReplacer(
	"<table>", `<div class="wide" tabindex="0"><table>`, "</table>", "</table></div>", "<pre>", `<pre tabindex="0">`)

func render(address string, source []byte) Page {
	context := parser.NewContext(parser.WithIDs(anchors{}))
	document := markdown.Parser().Parse(text.NewReader(source), parser.WithContext(context))
	var out bytes.Buffer
	_ = markdown.Renderer().Render(&out, source, document) // A buffer takes all.
	sections := sectionsOf(address, document, source)
	return Page{Link{sections[0].Title, address}, scrollable.Replace(out.String()), sections}
}

func sectionsOf(address string, document ast.Node, source []byte) (sections []Section) {
	for block := document.FirstChild(); block != nil; block = block.NextSibling() {
		if heading, isHeading := block.(*ast.Heading); isHeading {
			id, _ := heading.AttributeString("id")
			link := Link{strings.TrimSpace(plainText(heading, source)), address + "#" + string(id.([]byte))}
			sections = append(sections, Section{Link: link, Level: heading.Level})
			continue
		}
		if len(sections) == 0 {
			continue
		}
		section := &sections[len(sections)-1]
		section.Text += plainText(block, source)
		for item := block.FirstChild(); block.Kind() == ast.KindList && item != nil; item = item.NextSibling() {
			if link, isLink := item.FirstChild().FirstChild().(*ast.Link); isLink {
				to := path.Join(path.Dir(address), string(link.Destination))
				section.Links = append(section.Links, Link{plainText(link, source), to})
			}
		}
	}
	return sections
}

func plainText(root ast.Node, source []byte) string {
	var plain strings.Builder
	_ = ast.Walk(root, func(node ast.Node, isEntering bool) (ast.WalkStatus, error) {
		words, isText := node.(*ast.Text)
		switch {
		case isEntering && isText:
			plain.Write(words.Value(source))
		case isEntering && (node.Kind() == ast.KindCodeBlock || node.Kind() == ast.KindFencedCodeBlock):
			plain.Write(node.Lines().Value(source))
		case !isEntering && (node.Type() == ast.TypeBlock || isText && words.SoftLineBreak()):
			plain.WriteByte(' ')
		}
		return ast.WalkContinue, nil
	})
	return plain.String()
}
