package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "github.com/prequel/prequel/internal/fixture"
)

// This file works a page as a person does: by the mouse and the keyboard, and only where a control can be seen.

// pauseAfterTyping is longer than any page waits before it acts on what has been typed.
const pauseAfterTyping = 800 * time.Millisecond

// placeOf is a function that brings an element to the middle of the window. It gives the point to click, and what is in
// the way, if anything is.
const placeOf = `(target) => {
	target.scrollIntoView({ block: "center", inline: "center" });
	const [box] = target.getClientRects();
	if (!box || !target.checkVisibility()) return { obstacle: "it is hidden" };
	const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
	const top = document.elementFromPoint(x, y);
	return { x, y, obstacle: target.contains(top) ? "" : "it lies under " + top?.cloneNode().outerHTML };
}`

type place struct {
	X, Y     float64
	Obstacle string
}

// first is the expression for the first element that a selector names.
func first(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

// reach waits until an element can be seen and has come to rest, and fails if something goes on covering it.
func (s *session) reach(selector string) {
	s.Helper()
	s.locate(first(selector))
}

// locate is reach for the element that an expression gives, and returns its place.
func (s *session) locate(target string) place {
	s.Helper()
	expression := fmt.Sprintf(`document.readyState === "complete" && %s
		? (%s)(%[1]s) : { obstacle: "it is not there" }`, target, placeOf)
	var before place
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		now, err := chromedp.Run(s.tab, chromedp.Evaluate[place](expression))
		if err == nil && now.Obstacle == "" && now == before {
			return now
		}
		before = now
	}
	s.Fatalf("%s cannot be reached: %s\nThe page says: %s", target, before.Obstacle, s.text("body"))
	return before
}

// guardClick voids the next click unless it lands on the element that an expression gives.
const guardClick = `{
	window.hasLanded = false;
	window.guard?.abort();
	window.guard = new AbortController();
	addEventListener("click", (event) => {
		window.hasLanded = Boolean(%s?.contains(event.target));
		if (!hasLanded) {
			event.preventDefault();
			event.stopPropagation();
		}
	}, { capture: true, once: true, signal: guard.signal });
	true;
}`

// press clicks the element that an expression gives. It tries again if the page has moved that from under the pointer.
func (s *session) press(target string) {
	s.Helper()
	Eventually("a click on "+target, func() bool {
		at := s.locate(target)
		if _, err := chromedp.Run(s.tab, chromedp.Evaluate[bool](fmt.Sprintf(guardClick, target))); err != nil {
			return false // The page is being replaced.
		}
		s.do(chromedp.MouseClickXY(at.X, at.Y))
		hasMissed, _ := chromedp.Run(s.tab, chromedp.Evaluate[bool]("window.hasLanded === false"))
		return !hasMissed
	})
}

func (s *session) click(selector string) {
	s.Helper()
	s.press(first(selector))
}

// clickOn clicks the first of some elements that has a text.
func (s *session) clickOn(selector, text string) {
	s.Helper()
	s.press(fmt.Sprintf("[...document.querySelectorAll(%q)].find((one) => one.innerText.includes(%q))", selector, text))
}

// enter clicks into a field, once its page lets it be changed.
func (s *session) enter(selector string) {
	s.Helper()
	s.await(fmt.Sprintf(`!document.querySelector(%q).readOnly`, selector))
	s.click(selector)
}

func withControl(key string) chromedp.Action[chromedp.Void] {
	return chromedp.KeyEvent(key, chromedp.KeyModifiers(kb.ModifierCtrl))
}

// typeIn presses keys at the end of a field.
func (s *session) typeIn(selector, keys string) {
	s.Helper()
	s.enter(selector)
	s.do(withControl(kb.End), chromedp.KeyEvent(keys))
}

// replace types over all that a field holds.
func (s *session) replace(selector, text string) {
	s.Helper()
	s.enter(selector)
	s.do(withControl(kb.End),
		chromedp.KeyEvent(kb.Home, chromedp.KeyModifiers(kb.ModifierCtrl, kb.ModifierShift)),
		chromedp.KeyEvent(kb.Backspace+text))
}

// fill types over all that a field holds, and pauses.
func (s *session) fill(selector, text string) {
	s.Helper()
	s.replace(selector, text)
	time.Sleep(pauseAfterTyping)
}

// pick chooses the option of a list that has some text.
func (s *session) pick(selector, text string) {
	s.Helper()
	place := fmt.Sprintf(`[...document.querySelector(%q).options].findIndex((option) => option.text === %q)`,
		selector, text)
	s.await(place + " >= 0")
	s.enter(selector)
	s.do(chromedp.KeyEvent(kb.Home + strings.Repeat(kb.ArrowDown, evaluate[int](s, place)) + kb.Enter))
	s.await(fmt.Sprintf(`document.querySelector(%q).selectedOptions[0].text === %q`, selector, text))
}

// unfold opens a section that may be open already.
func (s *session) unfold(selector string) {
	s.Helper()
	s.reach(selector + " > summary")
	if !evaluate[bool](s, fmt.Sprintf("document.querySelector(%q).open", selector)) {
		s.click(selector + " > summary")
	}
}

// view goes to one of the views of a job's page.
func (s *session) view(name string) {
	s.Helper()
	s.click(fmt.Sprintf(".views [data-name=%q]", name))
}

// upload gives a file to the page's drop zone.
func (s *session) upload(name string, content []byte) {
	s.Helper()
	s.reach(".drop")
	s.choose("#file", name, content)
}

// choose gives a file to a field, as the browser's own dialog would.
func (s *session) choose(selector, name string, content []byte) {
	s.Helper()
	path := filepath.Join(s.TempDir(), name)
	Check(os.WriteFile(path, content, 0o600))
	s.await(fmt.Sprintf(`document.querySelector(%q).onchange`, selector))
	s.do(chromedp.SetUploadFiles(chromedp.CSS(selector), []string{path}))
}

// download clicks a link, after the menu that it is in if any, and returns the file that the browser saves.
func (s *session) download(selector, name string) (content []byte) {
	s.Helper()
	s.await(first(selector) + ".href")
	if menu := first(selector) + `.closest(".save")`; evaluate[bool](s, "Boolean("+menu+")") {
		s.press(menu + `.querySelector("summary")`)
	}
	s.click(selector)
	Eventually("the download of "+name, func() bool {
		content, _ = os.ReadFile(filepath.Join(s.folder, name))
		return len(content) > 0
	})
	Check(os.Remove(filepath.Join(s.folder, name)))
	return content
}
