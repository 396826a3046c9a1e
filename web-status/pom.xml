<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.rekindle</groupId>
    <artifactId>rekindle</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>web-status</artifactId>
  <description>The dashboard, the JSON API and the health probes.</description>

  <dependencies>
    <dependency>
      <groupId>dev.rekindle</groupId>
      <artifactId>kube-runtime</artifactId>
    </dependency>
    <dependency>
      <!-- Each type of OpsRequest describes itself. -->
      <groupId>dev.rekindle</groupId>
      <artifactId>ops-controller</artifactId>
    </dependency>
    <dependency>
      <!-- The catalog that the planner asks also says what is protected. -->
      <groupId>dev.rekindle</groupId>
      <artifactId>dp-controller</artifactId>
    </dependency>
    <dependency>
      <groupId>io.vertx</groupId>
      <artifactId>vertx-web</artifactId>
    </dependency>
    <dependency>
      <groupId>gg.jte</groupId>
      <artifactId>jte-runtime</artifactId>
      <version>${jte.version}</version>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-registry-prometheus</artifactId>
      <version>${micrometer.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>gg.jte</groupId>
        <artifactId>jte-maven-plugin</artifactId>
        <version>${jte.version}</version>
        <configuration>
          <sourceDirectory>${project.basedir}/src/main/jte</sourceDirectory>
          <contentType>Html</contentType>
          <trimControlStructures>true</trimControlStructures>
        </configuration>
        <executions>
          <execution>
            <phase>generate-sources</phase>
            <goals>
              <goal>generate</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
