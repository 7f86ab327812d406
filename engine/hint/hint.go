// Package hint says what a column's name suggests about its content. Names are matched by whole words, so "stock"
// is in "Stock level" and "stockLevel", and not in "Stockholm".
package hint

import (
	"strings"
	"unicode"
)

// Hint is a set of suggestions.
type Hint uint64

// What a name may suggest.
const (
	Time Hint = 1 << iota
	Date
	// Counter is a column that numbers the steps, and Cycle one whose numbers may go round, as a day of the week does.
	Counter
	Cycle
	// Elapsed says when a measurement of an experiment was made.
	Elapsed
	// The parts of a date.
	Year
	Quarter
	Month
	Week
	Day
	DayOfYear
	Hour
	Minute
	Second
	Weeks
	Clock
	PeriodOfDay
	// Revision says when a row was last written, and not when it happened.
	Revision

	// ID is a number that identifies something, and measures nothing.
	ID
	// Event is what one row alone belongs to, such as a receipt.
	Event
	// Place, Item and Thing are watched over time, as a store, a product and a sensor are.
	Place
	Item
	Thing
	// Remark says something about the other columns.
	Remark
	Member
	DataSet
	Latitude
	Longitude
	Altitude

	// Total and Amount add up over rows. A total does so whatever else its name has, as "total price" does.
	Total
	Amount
	// These have a value even when nothing is counted.
	Price
	Level
	Temperature
	Promotion
	SoldOut
	// Input is what is commonly known in advance, and Target what is commonly forecast.
	Input
	Target
)

// words has the words of each hint, in lower case and with no spaces. One that starts with "=" must be the whole name,
// but for a unit in brackets, and one that starts with "+" must be the last of several.
var words = map[Hint]string{
	Time: `date dates datum datetime fecha time timestamp timestamps zeit uhrzeit zeitpunkt zeitstempel
		epoch unix unixtime period month months year years yearmonth yyyy yyyymm yyyymmdd settlementdate
		obsdate =t =ts =ds =dt =day +at created updated modified`,
	Revision: `updated update modified exported ingested loaded retrieved geändert`,
	Date:     `date dates datum datetime fecha settlementdate obsdate`,
	Counter: `=t =d =w =ds =time =timestep =timeidx =timeindex =timestamp =step =steps =index =period
		=periods`,
	Cycle: `=day =days =week =weeks =month =months =hour =hours =minute =minutes =second =seconds`,
	Elapsed: `=t =time =times =timestamp =date =datetime =year =years =month =months =week =weeks =day
		=days =hour =hours =hr =hrs =minute =minutes =seconds`,

	Year:        `=year =yr =yyyy =yy =jahr =année =annee =año =ano =anno =jaar =年`,
	Quarter:     `=quarter =qtr =q =quartal =trimestre`,
	Month:       `=month =mon =mo =mm =mnth =monat =mois =mes =mese =maand =月`,
	Week:        `=week =wk =epiweek =kw =woche =semaine =semana`,
	Day:         `=day =dd =dy =da =tag =jour =día =dia =giorno =dag =日`,
	DayOfYear:   `=doy =dayofyear =yday =julianday`,
	Hour:        `=hour =hh =hr =he =hourending =stunde =heure =hora =uur`,
	Minute:      `=minute =min =mn =mi =mm =minuut`,
	Second:      `=second =sec =ss =sekunde`,
	Weeks:       `week weeks wk epiweek yearweek woche kalenderwoche semaine semana yyyyww =kw`,
	Clock:       `time zeit uhrzeit clock hour heure hora hhmm hrmn =kl =klo =tid =aika =ora =tijd`,
	PeriodOfDay: `period settlementperiod interval slot halfhour quarterhour =sp =ptu =isp =mtu`,

	ID: `id +nr +nbr +no +number +nummer +ticket =bon =beleg =rechnung =kunde =filiale =artikel +code
		+zip +sku +stn +uuid +wban +fips =nr =no =# =code =zip =sku =stn =uuid =wban =fips =invoice =order
		=receipt =transaction =ticket =record =phone =customer =account =station =site =store =shop =item
		=product =sensor =device =meter =series =index =row =column1 =unnamed0 =indexlevel0`,
	Event: `invoice order receipt transaction ticket record customer code index row column payment
		cashier bon beleg rechnung kunde email paiement pago`,
	Place: `store shop branch outlet site location market warehouse filiale laden standort magasin
		tienda sucursal negozio winkel`,
	Item: `item product sku article artikel produkt produit producto artículo prodotto désignation
		libellé bezeichnung`,
	Thing: `sensor device meter station series host room entity name region country city zone account
		=id =uniqueid`,
	Remark: `flag status quality qual remark remarks comment comments note notes source +cd +code +qc
		=cd =code =qc`,
	Member:    `member =ensemble =number =realization =realisation`,
	Latitude:  `=lat =latitude =degreen =degreesn =degreenorth =degreesnorth`,
	Longitude: `=lon =long =lng =longitude =degreee =degreese =degreeeast =degreeseast`,
	Altitude:  `=level =lev =plev =pressurelevel =isobaricinhpa`,
	DataSet: `=dataset =set =id =subject =patient =participant =animal =unit =run =simulation =sim
		=experiment =replicate =well`,

	Total: `total subtotal sum gross net revenue turnover umsatz summe gesamt gesamtpreis montant
		importe importo`,
	Amount: `quantity qty units amount sales sold count demand menge anzahl stück absatz betrag quantité
		qté cantidad unidades quantità aantal`,
	Price: `price prices unitprice unitcost preis einzelpreis stückpreis verkaufspreis prix precio
		prezzo preço prijs pu`,
	Level: `stock inventory balance rate percent percentage pct share ratio bestand lagerbestand taux
		mwst`,
	Temperature: `temp temperature temperatur temperatura température lufttemperatur kelvin =t =t2m =tas
		=tmin =tmax =tavg =tmean`,
	Promotion: `promo promotion onpromotion offer campaign discount aktion angebot werbung rabatt oferta
		promoción promozione`,
	SoldOut: `soldout stockout outofstock censored ausverkauft épuisé agotado esaurito uitverkocht`,
	Input:   `x exog feature forecast plan planned rain precipitation wind holiday`,
	Target:  `=y target`,
}

var byWord = func() map[string]Hint {
	all := map[string]Hint{}
	for hint, list := range words {
		for word := range strings.FieldsSeq(list) {
			all[word] |= hint
		}
	}
	return all
}()

// Of returns all that a name suggests.
func Of(name string) Hint {
	const longestPhrase = 3 // words, as in "out of stock"
	bare := name
	if bracket := strings.IndexAny(name, "(["); bracket > 0 {
		bare = name[:bracket]
	}
	hints := byWord["="+name] | byWord["="+strings.Join(split(bare), "")]
	parts := split(name)
	for from := range parts {
		for to := from + 1; to <= min(from+longestPhrase, len(parts)); to++ {
			hints |= byWord[strings.Join(parts[from:to], "")]
		}
	}
	if len(parts) > 1 {
		hints |= byWord["+"+parts[len(parts)-1]]
	}
	return hints
}

// Has reports whether a name suggests any of some hints.
func Has(name string, hints Hint) bool { return Of(name)&hints != 0 }

// Test is Has as a function of the name.
func (h Hint) Test(name string) bool { return Has(name, h) }

// split gives a name's words in lower case. A word ends at any other sign, before a capital that follows a small
// letter, and between a letter and a digit.
func split(name string) []string {
	var spaced strings.Builder
	var before rune
	for _, r := range name {
		if unicode.IsLower(before) && unicode.IsUpper(r) || unicode.IsDigit(before) != unicode.IsDigit(r) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		before = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
