package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/handlers"
	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/internal/demo"
	"github.com/prequel/prequel/internal/grants"
	"github.com/prequel/prequel/internal/worker"
	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/web"
)

type serveCommand struct {
	Addr        string   `default:"127.0.0.1:8080" help:"The address to listen on."`
	Database    string   `default:"prequel.db" help:"A SQLite file, which is made if it is not there, or a postgres:// URL."`
	Token       string   `help:"The access token (default: one that is made once and kept in the database)."`
	NoJobs      bool     `help:"Leave all jobs to prequel worker; for PostgreSQL."`
	Demo        bool     `help:"Start a river's forecast that updates itself, and print a link to it."`
	AllowHost   []string `placeholder:"NAME" help:"Host names to answer to, besides localhost."`
	AllowOrigin []string `placeholder:"URL" help:"Other sites whose pages may make changes, such as https://example.org."`
	limitFlags
	serviceFlags
}

// Validate is called by the flag parser.
func (cmd serveCommand) Validate() error {
	if cmd.NoJobs && !store.IsShared(cmd.Database) {
		return errors.New("--no-jobs needs a postgres:// database, since no worker can share a SQLite file")
	}
	return nil
}

func (cmd serveCommand) Run(ctx context.Context, c console) (err error) {
	outside, err := cmd.outside()
	if err != nil {
		return err
	}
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
	token, tokens, err := settleToken(ctx, db, cmd.Token)
	if err != nil {
		return err
	}

	log, pool := cmd.logger(c), cmd.pool()
	jobs := catalog.New(db, pool, cmd.limits(), cmd.registered())
	address := browsableAddress(cmd.Addr, listener)
	outside.site = cmp.Or(outside.site, &url.URL{Scheme: "http", Host: address})
	services := outside.services(db, jobs, log)
	routes := &handlers.Handlers{
		Catalog: jobs, Sources: services.Sources, Alerts: services.Alerts, Log: log,
		Tokens: grants.Tokens{Tokens: tokens, Catalog: jobs}, Public: cmd.PublicURL,
	}
	router, err := web.NewRouter(web.Config{
		Token: token, Hosts: append(cmd.AllowHost, address), Origins: cmd.AllowOrigin, Public: cmd.PublicURL,
	}, db, routes)
	if err != nil {
		return err
	}

	group, running := errgroup.WithContext(ctx)
	var firstPage string
	if cmd.Demo {
		river, err := demo.Start(running, db, jobs)
		if err != nil {
			return err
		}
		routes.Demo = river
		firstPage = "/jobs/" + river.Job.ID
		group.Go(func() error { return feed(running, river, log) })
	}
	group.Go(func() error { return serveHTTP(running, listener, router, log) })
	group.Go(func() error { return cmd.beat(running, db, log) })
	group.Go(func() error {
		services.Alerts.WatchDisk(running)
		return nil
	})
	if !cmd.NoJobs {
		group.Go(func() error { return worker.Run(running, services, cmd.turns(pool)) })
	}
	log.Info("the server has started", "address", listener.Addr().String(), "version", engine.Version(), "code_path",
		engine.CodePath(), "threads", pool.Size())
	group.Go(func() error {
		_, err := fmt.Fprintf(c.out, "Prequel is running. Open this link to sign in:\n\n    %s\n\n",
			web.LoginURL(outside.site, token, firstPage))
		return err
	})
	return group.Wait()
}

// settleToken returns the server's token, which is the given one or else the database's, and the lesser ones that go
// with it.
func settleToken(ctx context.Context, db *store.Store, given string) (token string, tokens store.Tokens, err error) {
	token = given
	if given == "" {
		token, err = db.Token(ctx)
	}
	if err == nil {
		tokens, err = db.TokensUnder(ctx, token)
	}
	if err == nil && given != "" {
		err = db.ForgetToken(ctx)
	}
	return token, tokens, err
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

// feed only logs a failure, such as one that rows of the user's own have caused.
func feed(ctx context.Context, river *demo.Demo, log *slog.Logger) error {
	if err := river.Feed(ctx); err != nil {
		log.Warn("the demonstration has stopped", "error", err)
	}
	return nil
}
