<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>tidecast</groupId>
  <artifactId>forest</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>software.amazon.randomcutforest</groupId>
      <artifactId>randomcutforest-parkservices</artifactId>
      <version>4.4.0</version>
      <exclusions>
        <!-- Only its own tests use this, and it is not published. -->
        <exclusion>
          <groupId>software.amazon.randomcutforest</groupId>
          <artifactId>randomcutforest-testutils</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
