package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/prequel/prequel/catalog"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/handlers"
	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/web"
	"github.com/prequel/prequel/worker"
)

type serveCommand struct {
	Addr        string   `default:"127.0.0.1:8080" help:"The address to listen on."`
	Database    string   `default:"prequel.db" help:"The SQLite file, which is made if it is not there."`
	Token       string   `help:"The access token (default: one that is made once and kept in the database)."`
	Threads     uint16   `placeholder:"N" help:"Threads for jobs (default: one for each core)."`
	Demo        bool     `help:"Start the Lorenz-96 demonstration, and print a link to it."`
	AllowHost   []string `placeholder:"NAME" help:"Host names to answer to, besides localhost."`
	AllowOrigin []string `placeholder:"URL" help:"Other sites whose pages may make changes, such as https://example.org."`
}

func (cmd serveCommand) Run(ctx context.Context, c console) (err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmd.Addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	defer func() { _ = listener.Close() }()
	db, err := store.Open(ctx, cmd.Database)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if cmd.Token == "" {
		if cmd.Token, err = db.Token(ctx); err != nil {
			return err
		}
	}

	log, pool, hub := slog.New(slog.NewTextHandler(c.err, nil)), parallel.NewPool(int(cmd.Threads)), web.NewHub(db)
	jobs := catalog.New(db, pool)
	address := browsableAddress(cmd.Addr, listener)
	router, err := web.NewRouter(web.Config{Token: cmd.Token, Hosts: append(cmd.AllowHost, address), Origins: cmd.AllowOrigin},
		&handlers.Handlers{Store: db, Catalog: jobs, Log: log}, hub)
	if err != nil {
		return err
	}

	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return serveHTTP(running, listener, router, log) })
	group.Go(func() error { return worker.Run(running, db, jobs, worker.DefaultConfig(pool.Size()), log) })
	group.Go(func() error {
		hub.Run(running)
		return nil
	})
	group.Go(func() (err error) {
		var page string
		if cmd.Demo {
			if page, err = startDemo(running, db, jobs); err != nil {
				return err
			}
		}
		_, err = fmt.Fprintf(c.out, "Prequel is running. Open this link to sign in:\n\n    %s\n\n", web.LoginURL(address, cmd.Token, page))
		return err
	})
	return group.Wait()
}

// browsableAddress is the address asked for, with the port really taken and a host that a browser can open.
func browsableAddress(asked string, listener net.Listener) string {
	host, _, _ := net.SplitHostPort(asked) // Listen has accepted it.
	if net.ParseIP(host).IsUnspecified() {
		host = ""
	}
	return net.JoinHostPort(cmp.Or(host, "localhost"), strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
}

// serveHTTP gives requests in progress a moment to finish once ctx ends, and then cancels them.
func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	requests, cancelRequests := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelRequests()
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return requests },
		ErrorLog:    slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(requests, 2*time.Second)
		defer cancel()
		if server.Shutdown(grace) != nil {
			return server.Close()
		}
		return nil
	}
}

// startDemo returns the page of a demonstration job: one that an earlier start left unfinished, or a new one.
func startDemo(ctx context.Context, db *store.Store, jobs *catalog.Catalog) (string, error) {
	const name = "Lorenz-96 demo"
	recent, err := db.Jobs(ctx, "", store.Page{Limit: 100})
	if err != nil {
		return "", err
	}
	for _, job := range recent {
		if job.Name == name && job.State.Active() {
			return "/jobs/" + job.ID, nil
		}
	}
	job, err := jobs.Submit(ctx, settings.Values{"preset": settings.Literal("lorenz96"), "name": settings.Literal(name)}, "")
	return "/jobs/" + job.ID, err
}
