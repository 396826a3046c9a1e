<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.rekindle</groupId>
    <artifactId>rekindle</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>deploy</artifactId>
  <description>The command line that wires the verticles.</description>

  <dependencies>
    <dependency>
      <groupId>dev.rekindle</groupId>
      <artifactId>dp-controller</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.rekindle</groupId>
      <artifactId>restore-dispatch</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.rekindle</groupId>
      <artifactId>ops-controller</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.rekindle</groupId>
      <artifactId>cnpg-plugin</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.rekindle</groupId>
      <artifactId>web-status</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
    </dependency>
    <dependency>
      <groupId>ch.qos.logback</groupId>
      <artifactId>logback-classic</artifactId>
      <version>1.6.8</version>
    </dependency>
    <dependency>
      <groupId>org.snakeyaml</groupId>
      <artifactId>snakeyaml-engine</artifactId>
      <version>3.1.1</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <!-- The ./rekindle launcher reads this class path. -->
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputFile>${project.build.directory}/classpath</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <!-- The chart's CRDs are what the command prints. -->
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <phase>prepare-package</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>${java.home}/bin/java</executable>
              <commandlineArgs>-XX:TieredStopAtLevel=1 -cp %classpath dev.rekindle.deploy.Main crds --standalone --cnpg</commandlineArgs>
              <outputFile>${project.build.directory}/crds.yaml</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <!-- The archive, and the same files as a folder for the images. -->
        <artifactId>maven-assembly-plugin</artifactId>
        <version>3.7.1</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>single</goal>
            </goals>
            <configuration>
              <descriptors>
                <descriptor>src/main/dist/assembly.xml</descriptor>
              </descriptors>
              <finalName>rekindle</finalName>
              <appendAssemblyId>false</appendAssemblyId>
              <attach>false</attach>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
