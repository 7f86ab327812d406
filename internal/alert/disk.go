package alert

import (
	"cmp"
	"context"
	"net/url"
	"sync"
	"time"

	"github.com/prequel/prequel/store"
)

// receiver is a channel, whichever alerts have it.
type receiver struct {
	channel store.Channel
	webhook string
}

// diskNews is what one receiver knows of the disk.
type diskNews struct {
	told    store.DiskState
	retryAt time.Time
}

// WatchDisk tells the receivers of all alerts when the disk runs low, is full, and has room again, until ctx ends.
// Those messages are not stored, since there may be no room for them.
func (as Alerts) WatchDisk(ctx context.Context) {
	news := map[receiver]*diskNews{}
	state := store.DiskOK
	for tick := time.Tick(2 * time.Second); ; {
		disk := as.Store.Disk(ctx)
		if disk.State != state {
			as.Log.Warn("the state of the database's disk has changed", "state", disk.State)
			state = disk.State
		}
		if state != store.DiskOK || len(news) > 0 {
			news = as.tellOfDisk(ctx, disk, news)
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

// tellOfDisk returns what the receivers know afterwards. It leaves out those who rightly think that all is well.
func (as Alerts) tellOfDisk(
	ctx context.Context, disk store.Disk, before map[receiver]*diskNews,
) map[receiver]*diskNews {
	const retryPause = time.Minute
	receivers, err := as.receivers(ctx)
	if err != nil {
		return before
	}
	after := map[receiver]*diskNews{}
	var sending sync.WaitGroup
	defer sending.Wait()
	for r, a := range receivers {
		news := cmp.Or(before[r], &diskNews{told: store.DiskOK})
		if news.told != store.DiskOK || disk.State != store.DiskOK {
			after[r] = news
		}
		if news.told == disk.State || time.Now().Before(news.retryAt) {
			continue
		}
		sending.Go(func() {
			if err := as.deliver(ctx, a, store.NewMessage(a.ID, r.channel, as.diskNotice(a, disk))); err != nil {
				as.Log.Warn("a message about the disk could not be delivered", "alert", a.ID, "error", err)
				news.retryAt = time.Now().Add(retryPause)
				return
			}
			news.told = disk.State
		})
	}
	return after
}

// receivers has an alert for each, and leaves out those that have asked to be left alone.
func (as Alerts) receivers(ctx context.Context) (map[receiver]store.Alert, error) {
	alerts, err := as.Store.AllAlerts(ctx)
	if err != nil {
		return nil, err
	}
	isClosed, err := as.Store.ClosedChannels(ctx)
	all := map[receiver]store.Alert{}
	for _, a := range alerts {
		for _, channel := range a.Channels() {
			r := receiver{channel: channel}
			if channel == store.Webhook {
				r.webhook = a.Webhook
			}
			if !isClosed(a.ID, channel) {
				all[r] = a
			}
		}
	}
	return all, err
}

func (as Alerts) diskNotice(a store.Alert, disk store.Disk) Notice {
	state := map[store.DiskState]string{
		store.DiskLow: warningState, store.DiskFull: unjudgedState, store.DiskOK: judgedState,
	}[disk.State]
	n := Notice{
		Type: "disk." + string(disk.State), Timestamp: time.Now().UTC(), Alert: a.ID, Name: "Every alert", Job: a.Job,
		State: state, Cause: store.ServerCause, Count: 1,
	}
	const mended = "The database's disk has room again. Resume any job that failed."
	n.Text = n.title() + "\n" + cmp.Or(disk.Trouble(), mended)
	if as.Site != nil {
		n.URL = (&url.URL{Scheme: as.Site.Scheme, Host: as.Site.Host, Path: "/storage"}).String()
		n.Text += "\n" + n.URL
	}
	return n
}
