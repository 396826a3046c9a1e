# Both images, from what "./mvnw package" leaves in deploy/target/rekindle. See docs/install.md.
ARG DEBIAN_STABLE=docker.io/library/debian:trixie-slim
# PostgreSQL 18 needs pgBackRest 2.57, and stable has 2.55.
ARG DEBIAN_TESTING=docker.io/library/debian:forky-slim

FROM ${DEBIAN_STABLE} AS java
# Debian's modules carry 700 MB of debug symbols, which --strip-debug leaves in.
RUN apt-get update && apt-get install --yes --no-install-recommends binutils openjdk-25-jdk-headless \
 && jlink --add-modules java.base,java.logging,java.management,java.naming,java.xml,jdk.naming.dns,jdk.net,jdk.unsupported \
      --strip-debug --exclude-files='**.debuginfo' --no-header-files --no-man-pages --output /java \
 && rm -rf /usr/lib/jvm /var/cache/apt \
 && test "$(du -sm /java | cut -f1)" -lt 150
# The JDK's classes are archived with the options of every start, or the JVM complains and uses only part of them.
# An archive that is not relocated is shared by all Pods of a node.
RUN echo --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow -XX:+UseCompactObjectHeaders \
      -XX:TrimNativeHeapInterval=2000 -XX:+UnlockDiagnosticVMOptions -XX:ArchiveRelocationMode=0 >/java/options \
 && /java/bin/java @/java/options -Xshare:dump

FROM ${DEBIAN_STABLE} AS operator
COPY --from=java /java /opt/rekindle/java
COPY rekindle /opt/rekindle
ENV PATH=/opt/rekindle/bin:/usr/sbin:/usr/bin
# A start that finds no API server loads most classes. Archiving them halves every later start.
RUN { KUBERNETES_MASTER=https://127.0.0.1:1 REKINDLE_JAVA_OPTIONS="-XX:ArchiveClassesAtExit=/opt/rekindle/classes.jsa -Xlog:cds=off" rekindle operator || true; } \
 && test -s /opt/rekindle/classes.jsa
USER 65532:65532
ENTRYPOINT ["rekindle"]
CMD ["operator"]

FROM ${DEBIAN_TESTING} AS plugin
# 26 is PostgreSQL's user under CloudNativePG. Debian's sample configuration would add a repository.
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates passwd pgbackrest tini \
 && usermod --uid 26 --gid 26 postgres \
 && dpkg --compare-versions "$(pgbackrest version | cut -d' ' -f2)" ge 2.57 \
 && rm -rf /etc/pgbackrest.conf /var/lib/apt/lists/* /var/cache/apt/*
COPY --from=java /java /opt/rekindle/java
COPY rekindle /opt/rekindle
ENV PATH=/opt/rekindle/bin:/usr/sbin:/usr/bin
# One start of the sidecar, to archive the classes that it loads.
RUN export NAMESPACE=none POD_NAME=none PGDATA=/tmp SPOOL_DIRECTORY=/tmp \
 && { REKINDLE_JAVA_OPTIONS="-XX:ArchiveClassesAtExit=/opt/rekindle/classes.jsa -Xlog:cds=off" rekindle cnpg instance --plugin-path=/tmp & } \
 && timeout 300 sh -c 'until [ -S /tmp/pgbackrest.cnpg.opera.com ]; do sleep 1; done' \
 && kill $! && wait && rm -f /tmp/pgbackrest.cnpg.opera.com \
 && test -s /opt/rekindle/classes.jsa
USER 26:26
# tini reaps the workers of a pgBackRest that was killed.
ENTRYPOINT ["tini", "--", "rekindle", "cnpg"]
