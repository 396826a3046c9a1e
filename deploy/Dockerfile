# Both images, from what "./mvnw package" leaves in deploy/target/rekindle. See docs/install.md.
ARG DEBIAN_STABLE=docker.io/library/debian:trixie-slim
# PostgreSQL 18 needs pgBackRest 2.57, and stable has 2.55.
ARG DEBIAN_TESTING=docker.io/library/debian:forky-slim

FROM ${DEBIAN_STABLE} AS java
# Debian's modules carry 700 MB of debug symbols, which --strip-debug leaves in.
RUN apt-get update && apt-get install --yes --no-install-recommends binutils curl openjdk-25-jdk-headless openssl socat \
 && jlink --add-modules java.base,java.logging,java.management,java.naming,java.xml,jdk.naming.dns,jdk.net,jdk.unsupported \
      --strip-debug --exclude-files='**.debuginfo' --no-header-files --no-man-pages --output /java \
 && rm -rf /usr/lib/jvm /var/cache/apt \
 && test "$(du -sm /java | cut -f1)" -lt 150
# An archive of classes that is not relocated is shared by all Pods of a node. It holds no machine code, which
# would fit only the processor that built it.
RUN echo --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow -XX:+UseCompactObjectHeaders \
      -XX:TrimNativeHeapInterval=2000 -XX:+UnlockDiagnosticVMOptions -XX:ArchiveRelocationMode=0 \
      -XX:-AOTAdapterCaching >/java/options

FROM java AS operator-files
COPY rekindle /opt/rekindle
RUN cp -a /java /opt/rekindle && /opt/rekindle/libexec/archive-classes operator

FROM java AS plugin-files
COPY rekindle /opt/rekindle
RUN cp -a /java /opt/rekindle && /opt/rekindle/libexec/archive-classes sidecar

FROM ${DEBIAN_STABLE} AS operator
COPY --from=operator-files /opt/rekindle /opt/rekindle
ENV PATH=/opt/rekindle/bin:/usr/sbin:/usr/bin
USER 65532:65532
ENTRYPOINT ["rekindle"]
CMD ["operator"]

FROM ${DEBIAN_TESTING} AS plugin
# 26 is PostgreSQL's user under CloudNativePG. Debian's sample configuration would add a repository.
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates passwd pgbackrest tini \
 && usermod --uid 26 --gid 26 postgres \
 && dpkg --compare-versions "$(pgbackrest version | cut -d' ' -f2)" ge 2.57 \
 && rm -rf /etc/pgbackrest.conf /var/lib/apt/lists/* /var/cache/apt/*
COPY --from=plugin-files /opt/rekindle /opt/rekindle
ENV PATH=/opt/rekindle/bin:/usr/sbin:/usr/bin
USER 26:26
# tini reaps the workers of a pgBackRest that was killed.
ENTRYPOINT ["tini", "--", "rekindle", "cnpg"]
