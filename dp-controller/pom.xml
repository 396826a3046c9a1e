<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.rekindle</groupId>
    <artifactId>rekindle</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>dp-controller</artifactId>
  <description>The Restore verticle and its planner, and the standalone backup verticles.</description>

  <dependencies>
    <dependency>
      <groupId>dev.rekindle</groupId>
      <artifactId>kube-runtime</artifactId>
    </dependency>
    <dependency>
      <groupId>io.vertx</groupId>
      <artifactId>vertx-json-schema</artifactId>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
