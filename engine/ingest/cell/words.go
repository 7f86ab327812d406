package cell

import (
	"regexp"
	"strings"
)

// wordSet maps each word of the nth line to n, from 1.
func wordSet(lines string) map[string]int {
	set := map[string]int{}
	for i, line := range strings.Split(lines, "\n") {
		for _, word := range strings.Fields(line) {
			set[word] = i + 1
		}
	}
	return set
}

// months are in English, German, French, Spanish, Italian, Portuguese and Dutch.
var months = wordSet(`jan january januar jän jänner janv janvier ene enero gen gennaio janeiro januari
feb february februar févr février fevrier fév febrero febbraio fev fevereiro februari
mar march märz mär mrz maerz mars marzo março maart mrt
apr april avr avril abr abril aprile
may mai mayo mag maggio maio mei
jun june juni juin junio giu giugno junho
jul july juli juil juillet julio lug luglio julho
aug august août aout ago agosto augustus
sep sept september septembre septiembre set settembre setembro
oct october okt oktober octobre octubre ott ottobre out outubro
nov november novembre noviembre novembro
dec december dez dezember déc décembre decembre dic diciembre dicembre dezembro`)

// periodLetters name quarters, trimesters and half-years, which have so many months. A T also stands before a clock
// time.
var periodLetters = map[string]int{"q": 3, "t": 3, "k": 3, "s": 6, "h": 6}

// fillers may stand in a date and add nothing to it.
var fillers = wordSet(`m mm 月份 st nd rd th er of de at um 年 月 日 년 월 일
mon tue tues wed thu thur thurs fri sat sun monday tuesday wednesday thursday friday saturday sunday
mo di mi do fr sa so montag dienstag mittwoch donnerstag freitag samstag sonntag
lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes miércoles jueves viernes sábado domingo
maandag dinsdag woensdag donderdag vrijdag zaterdag zondag
lunedì martedì mercoledì giovedì venerdì sabato domenica`)

// zoneHours are common abbreviations. One that has several meanings takes its American or European one.
var zoneHours = map[string]int64{
	"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2,
	"eest": 3, "jst": 9,
	"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}

var (
	weekWords    = wordSet("w wk week cw kw")
	truths       = wordSet("no n false nein non falsch faux off\nyes y true ja oui si sí wahr vrai on")
	missingWords = wordSet("na n/a n.a. n.a nan -nan null none nil missing unknown inf -inf infinity nd n.d. " +
		"+inf k.a. x <na> \\n")
)

// Month reads a month's name, as a number from 1.
func Month(text string) (int, bool) {
	month, ok := months[strings.ToLower(strings.TrimSuffix(text, "."))]
	return month, ok
}

// IsMonth reports whether Month reads a cell.
func IsMonth(text string) bool {
	_, ok := Month(text)
	return ok
}

// IsEmpty is true of a blank and of a dash, which may stand for zero.
func IsEmpty(text string) bool { return text == "" || text == "-" || text == "–" || text == "—" }

// IsTick is true of a mark that stands for yes, where a blank stands for no.
func IsTick(text string) bool { return text == "x" || text == "X" || text == "✓" }

// Truth reads yes or no, as 1 or 0.
func Truth(text string) (float64, bool) {
	n, ok := truths[strings.ToLower(text)]
	return float64(n - 1), ok
}

// MeansMissing reports whether a cell is a customary way to say that there is no value: a word,
// a mark such as "-", a spreadsheet's error such as "#DIV/0!", or a bound such as "<31".
func MeansMissing(text string) bool {
	if bound := strings.TrimLeft(text, "<>≤≥="); bound != text && IsNumber(bound) {
		return true
	}
	spreadsheetError := strings.HasPrefix(text, "#") &&
		(text == "#N/A" || text == "#NV" || strings.ContainsAny(text, "!?"))
	if strings.HasPrefix(text, ": ") { // with a flag that says why
		text = Unflagged(text)
	}
	return spreadsheetError || missingWords[strings.ToLower(text)] > 0 || strings.Trim(text, "-–—.…?*/_:# ") == ""
}

// A flag marks a value as estimated, provisional or the like. Those of several letters are Eurostat's.
var flagForm = regexp.MustCompile(`([*#†]+| [(\[]?([a-zA-Z]|[bcdefnprsuz]{2,3})[)\]]?)$`)

// Unflagged returns a cell without the flag that ends it, if one does.
func Unflagged(text string) string { return flagForm.ReplaceAllString(text, "") }
