<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.springframework.boot</groupId>
    <artifactId>spring-boot-starter-parent</artifactId>
    <version>4.2.0</version>
    <relativePath/>
  </parent>
  <groupId>example</groupId>
  <artifactId>minikafka-example</artifactId>
  <version>0</version>

  <properties>
    <minikafka.version>0.2.0</minikafka.version>
    <minikafka.dist>${project.basedir}/../../dist</minikafka.dist>
  </properties>

  <repositories>
    <repository>
      <id>minikafka</id>
      <url>file://${minikafka.dist}/maven</url>
    </repository>
  </repositories>

  <dependencies>
    <dependency>
      <groupId>io.github.minikafka</groupId>
      <artifactId>minikafka</artifactId>
      <version>${minikafka.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-kafka</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-test</artifactId>
      <scope>test</scope>
    </dependency>
    <!-- Only for EmbeddedKafkaBroker and KafkaTestUtils. -->
    <dependency>
      <groupId>org.springframework.kafka</groupId>
      <artifactId>spring-kafka-test</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
