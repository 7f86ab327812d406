FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -o /prequel .

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates curl fonts-droid-fallback netcdf-bin \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --no-create-home prequel \
 && install -d -o prequel -g prequel /data
COPY --from=build /prequel /usr/local/bin/prequel
USER 10001
WORKDIR /data
VOLUME /data
ENV PREQUEL_ADDR=0.0.0.0:8080 PREQUEL_LOG_FORMAT=json
EXPOSE 8080
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://localhost:8080/healthz"]
ENTRYPOINT ["prequel"]
CMD ["serve"]
